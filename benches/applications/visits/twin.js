function makeRng(seed) {
  let state = seed;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const below = (n) => Math.floor(next() * n);
  return {
    next,
    below,
    between: (low, high) => low + below(high - low + 1),
    chance: (p) => next() < p,
    pick: (list) => list[below(list.length)],
  };
}

const pipe = (steps) => (input) => steps.reduce((value, step) => step(value), input);
const map = (f) => (list) => list.map(f);
const keep = (test) => (list) => list.filter(test);
const flatMap = (f) => (list) => list.flatMap(f);
const sortBy = (key) => (list) => list.toSorted((a, b) => key(a) - key(b));
const take = (count) => (list) => list.slice(0, count);

const groupBy = (keyOf) => (list) => {
  const groups = Map.groupBy(list, keyOf);
  return [...groups.keys()].sort().map((key) => ({ key, items: groups.get(key) }));
};

const splitBetween = (apart) => (list) => {
  const runs = [];
  list.forEach((item, i) => {
    if (i === 0 || apart(list[i - 1], item)) runs.push([]);
    runs[runs.length - 1].push(item);
  });
  return runs;
};

const pairs = (list) => list.slice(1).map((item, i) => [list[i], item]);

const top = (count, key) => pipe([
  groupBy(key),
  map((group) => ({ key: group.key, count: group.items.length })),
  sortBy((row) => -row.count),
  take(count),
]);

const AGENTS = [
  "Mozilla/5.0 (Windows NT 10.0) Firefox/131.0",
  "Mozilla/5.0 (Macintosh) Safari/605.1",
  "Mozilla/5.0 (iPhone) Mobile Safari/604.1",
  "Mozilla/5.0 (Android 15) Mobile Chrome/130.0",
  "ExampleBot/2.1"
];
const SOURCES = ["mail", "search", "social", "advert"];
const NEXT = {
  home: ["search", "search", "product", "help"],
  search: ["product", "product", "search", "home"],
  product: ["product", "search", "cart", "cart"],
  cart: ["checkout", "product", "search"],
  checkout: ["thanks", "thanks", "cart"],
  thanks: ["home"],
  help: ["home", "search"]
};

const two = (n) => String(n).padStart(2, "0");
const clock = (seconds) => `${two(Math.floor(seconds / 3600))}:${two(Math.floor(seconds / 60) % 60)}:${two(seconds % 60)}`;

function makeDay(seed, visits) {
  const random = makeRng(seed);
  const hits = [];

  function visit() {
    const visitor = random.below(visits);
    const address = `10.0.${Math.floor(visitor / 250)}.${visitor % 250}`;
    const agent = AGENTS[visitor % AGENTS.length];
    let time = random.below(80000);
    let page = random.pick(["home", "home", "product"]);
    let query = random.chance(0.6) ? `?lang=en&from=${random.pick(SOURCES)}` : "";
    do {
      const path = page === "product" ? `/product/${random.below(400)}` : `/${page}`;
      const status = random.chance(0.02) ? 500 : 200;
      hits.push({ time, line: `${address} [${clock(time)}] "GET ${path}${query}" ${status} ${random.between(5, 400)}ms "${agent}"` });
      if (random.chance(0.005)) hits.push({ time, line: `${address} connection reset` });
      time += random.between(3, 200);
      page = random.pick(NEXT[page]);
      query = "";
    } while (time < 86400 && random.chance(0.82));
  }

  for (let made = 0; made < visits; made++) visit();
  return hits.sort((a, b) => a.time - b.time).map((hit) => hit.line).join("\n");
}

const LINE = /^(\S+) \[(\d\d):(\d\d):(\d\d)\] "GET ([^?"]+)\??([^"]*)" (\d+) (\d+)ms "([^"]*)"$/;
const VISITS_A_DAY = 300;
const SESSION_GAP = 1800;
const FUNNEL = ["product", "cart", "checkout", "thanks"];

const parseQuery = (query) => (query === "" ? {} : Object.fromEntries(query.split("&").map((pair) => pair.split("="))));

const toHit = (match) => ({
  address: match[1],
  time: Number(match[2]) * 3600 + Number(match[3]) * 60 + Number(match[4]),
  page: match[5].split("/")[1],
  query: parseQuery(match[6]),
  status: Number(match[7]),
  delay: Number(match[8]),
  agent: match[9],
});

const readHits = pipe([
  (source) => source.split("\n"),
  map((line) => LINE.exec(line)),
  keep((match) => match !== null),
  map(toHit),
  keep((hit) => !hit.agent.toLowerCase().includes("bot")),
]);

function toSession(hits) {
  const pages = hits.map((hit) => hit.page);
  return {
    pages,
    source: hits[0].query.from ?? "direct",
    device: hits[0].agent.includes("Mobile") ? "mobile" : "desktop",
    seconds: hits.at(-1).time - hits[0].time,
    stage: pages.reduce((stage, page) => (page === FUNNEL[stage] ? stage + 1 : stage), 0),
    failed: hits.some((hit) => hit.status >= 500),
    slowest: Math.max(...hits.map((hit) => hit.delay)),
  };
}

const toSessions = pipe([
  groupBy((hit) => hit.address),
  flatMap((visitor) => splitBetween((a, b) => b.time - a.time > SESSION_GAP)(visitor.items)),
  map(toSession),
]);

const count = (list, test) => list.filter(test).length;
const percentile = (values, percent) => values.toSorted((a, b) => a - b)[Math.floor((values.length * percent) / 100)];

const summarizeBy = (key) => pipe([
  groupBy(key),
  map((group) => {
    const sales = count(group.items, (session) => session.stage === FUNNEL.length);
    const stay = percentile(group.items.map((session) => session.seconds), 50);
    const slowest = percentile(group.items.map((session) => session.slowest), 90);
    return `${group.key}: ${group.items.length} sessions, ${sales} sales, median stay ${stay} s, slowest hit ${slowest} ms`;
  }),
]);

const commonSteps = pipe([
  flatMap((session) => pairs(session.pages)),
  top(6, (pair) => pair.join(" > ")),
  map((row) => `${row.key}: ${row.count}`),
]);

const commonExits = pipe([
  keep((session) => session.failed),
  top(3, (session) => session.pages.at(-1)),
  map((row) => `left from ${row.key} after an error: ${row.count}`),
]);

const winningRoutes = pipe([
  keep((session) => session.stage === FUNNEL.length),
  map((session) => session.pages.filter((page, i) => i === 0 || page !== session.pages[i - 1])),
  top(3, (pages) => pages.slice(0, pages.indexOf("thanks")).join(" > ")),
  map((row) => `bought by ${row.key}: ${row.count}`),
]);

const bounces = pipe([
  groupBy((session) => session.pages[0]),
  map((group) => {
    const left = count(group.items, (session) => session.pages.length === 1);
    return `landed on ${group.key}: ${group.items.length}, of whom ${Math.floor((100 * left) / group.items.length)}% left at once`;
  }),
]);

const funnel = (sessions) => FUNNEL.map((page, i) => `reached ${page}: ${count(sessions, (session) => session.stage > i)}`);

const readDay = pipe([(day) => makeDay(7919 * (day + 1), VISITS_A_DAY), readHits, toSessions]);
const sessions = Array.from({ length: Number(process.argv[2]) }, (_, day) => day).flatMap(readDay);
const REPORTS = [summarizeBy((session) => session.source), summarizeBy((session) => session.device), funnel, commonSteps, commonExits, winningRoutes, bounces];

for (const report of REPORTS) console.log(report(sessions).join("\n"));
