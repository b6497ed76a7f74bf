// Serves N generated requests in memory, through a router with middleware chains and path patterns.
"use strict";

const segmentsOf = (path) => path.split("/").filter((segment) => segment !== "");
const respond = (status, body, type = "text/plain") => ({ status, body, headers: { "content-type": type } });
const respondJson = (status, value) => respond(status, JSON.stringify(value), "application/json");

function parsePairs(source, separator) {
  const pairs = {};
  if (!source) return pairs;
  for (const pair of source.split(separator)) {
    const at = pair.indexOf("=");
    if (at !== -1) pairs[pair.slice(0, at).trim()] = pair.slice(at + 1);
  }
  return pairs;
}

class Pattern {
  constructor(pattern) {
    this.parts = segmentsOf(pattern).map((segment) => {
      if (segment.startsWith(":")) return { kind: "param", name: segment.slice(1) };
      if (segment.startsWith("*")) return { kind: "rest", name: segment.slice(1) };
      return { kind: "literal", name: segment };
    });
  }
  match(segments) {
    const params = {};
    for (let i = 0; i < this.parts.length; i++) {
      const part = this.parts[i];
      if (i >= segments.length) return null;
      if (part.kind === "rest") {
        params[part.name] = segments.slice(i).join("/");
        return params;
      }
      if (part.kind === "param") params[part.name] = segments[i];
      else if (part.name !== segments[i]) return null;
    }
    return this.parts.length === segments.length ? params : null;
  }
}

// A middleware takes a request and the next handler.
const chain = (middleware, handler) => middleware.reduceRight((next, layer) => (request) => layer(request, next), handler);

class Router {
  constructor(middleware) {
    this.routes = [];
    this.application = chain(middleware, (request) => this.dispatch(request));
  }
  on(method, pattern, layers, handler) {
    this.routes.push({ method, pattern: new Pattern(pattern), handler: chain(layers, handler) });
  }
  dispatch(request) {
    const segments = segmentsOf(request.path);
    const allowed = [];
    for (const route of this.routes) {
      const params = route.pattern.match(segments);
      if (!params) continue;
      if (route.method === request.method) {
        request.params = params;
        return route.handler(request);
      }
      allowed.push(route.method);
    }
    if (allowed.length === 0) return respond(404, `no route for ${request.path}`);
    const response = respond(405, "method not allowed");
    response.headers.allow = allowed.join(", ");
    return response;
  }
  handle(raw) {
    const [path, search] = raw.url.split("?");
    const headers = {};
    for (const [name, value] of Object.entries(raw.headers)) headers[name.toLowerCase()] = value;
    return this.application({ method: raw.method, path, query: parsePairs(search, "&"), headers, body: raw.body });
  }
}

function requestId() {
  let count = 0;
  return (request, next) => {
    request.id = request.headers["x-request-id"] ?? `req-${++count}`;
    const response = next(request);
    response.headers["x-request-id"] = request.id;
    response.headers["content-length"] = String(response.body.length);
    return response;
  };
}

function recover(request, next) {
  try {
    return next(request);
  } catch {
    return respond(500, `internal error in ${request.id}`);
  }
}

function cors(origins) {
  return (request, next) => {
    const { origin } = request.headers;
    if (origin === undefined) return next(request);
    if (!origins.includes(origin)) return respond(403, "origin not allowed");
    const response = request.method === "OPTIONS" ? respond(204, "") : next(request);
    response.headers = { ...response.headers, "access-control-allow-origin": origin, vary: "Origin" };
    return response;
  };
}

function rateLimit(limit, window) {
  const used = new Map();
  let seen = 0;
  return (request, next) => {
    if (++seen % window === 0) used.clear();
    const client = request.headers["x-client"];
    const count = (used.get(client) ?? 0) + 1;
    used.set(client, count);
    return count > limit ? respond(429, "slow down") : next(request);
  };
}

function cookies(request, next) {
  request.cookies = parsePairs(request.headers.cookie, ";");
  return next(request);
}

function authenticate(accounts) {
  return (request, next) => {
    const bearer = /^Bearer (\w+)$/.exec(request.headers.authorization ?? "");
    request.user = accounts.get(bearer?.[1] ?? request.cookies.session);
    return request.user ? next(request) : respond(401, "who are you?");
  };
}

const requireRole = (role) => (request, next) => (request.user.role === role ? next(request) : respond(403, `needs ${role}`));

function jsonBody(request, next) {
  if (request.headers["content-type"] !== "application/json") return respond(415, "expected JSON");
  try {
    request.json = JSON.parse(request.body);
  } catch {
    return respond(400, "malformed JSON");
  }
  return next(request);
}

function etag(request, next) {
  const response = next(request);
  if (response.status !== 200) return response;
  const tag = `W/${response.body.length}`;
  response.headers.etag = tag;
  return request.headers["if-none-match"] === tag ? { ...response, status: 304, body: "" } : response;
}

const TOPICS = ["garden", "travel", "music", "cooking", "chess"];
const ORIGINS = ["https://app.example", "https://admin.example"];

let seed = 2616;
function below(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}
const pick = (list) => list[below(list.length)];

const users = Array.from({ length: 50 }, (_, id) => ({ id, name: `user${id}`, role: id % 10 === 0 ? "admin" : "member" }));
const accounts = new Map(users.map((user) => [`token${user.id}`, user]));
const posts = Array.from({ length: 200 }, (_, id) => ({ id, title: `Post number ${id}`, topic: pick(TOPICS), author: below(50), likes: 0 }));

const app = new Router([requestId(), recover, cors(ORIGINS), rateLimit(32, 1000), cookies]);
const signedIn = authenticate(accounts);

function loadPost(request, next) {
  request.post = posts[Number(request.params.id)];
  return request.post ? next(request) : respond(404, "no such post");
}

app.on("GET", "/health", [], () => respond(200, "ok"));
app.on("GET", "/static/*file", [etag], ({ params }) => {
  const type = params.file.endsWith(".css") ? "text/css" : "text/javascript";
  return respond(200, `/* ${params.file} */`, type);
});
app.on("GET", "/api/me", [signedIn], (request) => respondJson(200, request.user));
app.on("GET", "/api/users/:id", [signedIn], ({ params }) => {
  const user = users[Number(params.id)];
  return user ? respondJson(200, { id: user.id, name: user.name }) : respond(404, "no such user");
});
app.on("GET", "/api/posts", [etag], ({ query }) => {
  const found = posts.filter((post) => post.topic === query.topic);
  const page = found.slice(0, Number(query.limit ?? "3"));
  return respondJson(200, { total: found.length, titles: page.map((post) => post.title) });
});
app.on("GET", "/api/posts/:id", [loadPost, etag], (request) => respondJson(200, request.post));
app.on("PUT", "/api/posts/:id", [signedIn, loadPost, jsonBody], ({ post, json }) => {
  post.title = json.title;
  return respondJson(200, post);
});
app.on("POST", "/api/posts/:id/likes", [signedIn, loadPost], ({ post }) => respondJson(201, { likes: ++post.likes }));
app.on("GET", "/admin/reports/:topic/:year", [signedIn, requireRole("admin")], ({ params }) => {
  if (params.topic === "chess") throw new Error("report unavailable");
  return respond(200, `<h1>${params.topic.toUpperCase()} in ${params.year}</h1>`, "text/html");
});

const targets = [
  () => ({ method: "GET", url: pick(["/health", "/api/me", "/favicon.ico"]) }),
  () => ({ method: "GET", url: `/static/v${below(3)}/${pick(TOPICS)}.${pick(["css", "js"])}` }),
  () => ({ method: "GET", url: `/api/users/${below(55)}` }),
  () => ({ method: "GET", url: `/api/posts?topic=${pick(TOPICS)}&limit=${1 + below(6)}` }),
  () => ({ method: pick(["GET", "GET", "GET", "DELETE", "OPTIONS"]), url: `/api/posts/${below(210)}` }),
  () => ({ method: "PUT", url: `/api/posts/${below(210)}`, body: below(40) === 0 ? "{" : `{"title":"Draft ${below(1000)}"}` }),
  () => ({ method: "POST", url: `/api/posts/${below(210)}/likes` }),
  () => ({ method: "GET", url: `/admin/reports/${pick(TOPICS)}/${2020 + below(6)}` }),
];

function makeRequest() {
  const request = pick(targets)();
  const headers = { Host: "api.example", Accept: "*/*", "X-Client": `client-${below(40)}` };
  const login = below(10);
  if (login < 6) headers.Authorization = `Bearer token${below(52)}`;
  else if (login < 9) headers.Cookie = `theme=dark; session=token${below(52)}; lang=en`;
  if (below(4) === 0) headers.Origin = below(20) === 0 ? "https://other.example" : pick(ORIGINS);
  if (below(5) === 0) headers["If-None-Match"] = `W/${17 + below(5)}`;
  if (below(10) === 0) headers["X-Request-Id"] = `edge-${below(100000)}`;
  if (request.body && below(30) > 0) headers["Content-Type"] = "application/json";
  request.headers = headers;
  return request;
}

const statuses = new Map();
const contentTypes = new Map();
let bytes = 0;

function serve(request) {
  const { status, headers, body } = app.handle(request);
  const type = headers["content-type"];
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  statuses.set(status, (statuses.get(status) ?? 0) + 1);
  contentTypes.set(type, (contentTypes.get(type) ?? 0) + 1);
  bytes += `HTTP/1.1 ${status}\r\n${lines.join("\r\n")}\r\n\r\n${body}`.length;
}

const requests = Number(process.argv[2]);
for (let i = 0; i < requests; i++) serve(makeRequest());

const showCounts = (counts) => [...counts.keys()].sort().map((key) => `${key}=${counts.get(key)}`).join(" ");
const [favourite] = [...posts].sort((a, b) => b.likes - a.likes);
console.log(`statuses ${showCounts(statuses)}`);
console.log(`types ${showCounts(contentTypes)}`);
console.log(`bytes ${bytes}`);
console.log(`favourite ${favourite.id} "${favourite.title}" with ${favourite.likes} likes`);
