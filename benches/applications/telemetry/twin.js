// Decodes N batches of JSON events, then validates, enriches, groups and summarises them.
"use strict";

const TYPES = ["view", "view", "view", "click", "click", "request", "request", "purchase", "error"];
const PAGES = ["/", "/search", "/cart", "/checkout", "/account", "/help", "/product/lamp", "/product/desk"];
const COUNTRIES = ["US", "us", "DE", "FR", "JP", "BR", "IN", "GB", "ZZ"];
const SYSTEMS = ["ios", "android", "linux", "windows"];
const TAGS = ["beta", "promo", "retry", "cached", "slow"];
const CURRENCIES = ["USD", "EUR", "JPY"];

let seed = 8086;
let nextId = 0;
let clock = 1700000000;

function below(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

const pick = (list) => list[below(list.length)];
const chance = (percent) => below(100) < percent;
const times = (length, make) => Array.from({ length }, make);

const payloads = {
  view: () => ({ page: pick(PAGES), duration: below(30000) }),
  click: () => ({ page: pick(PAGES), target: { id: `button-${below(12)}`, x: below(1280), y: below(800) } }),
  request: () => ({
    page: pick(PAGES),
    status: chance(92) ? 200 : 503,
    timing: { dns: chance(30) ? below(40) : undefined, server: 5 + below(400), transfer: below(120) },
  }),
  purchase: () => ({
    currency: pick(CURRENCIES),
    items: times(1 + below(4), () => ({ sku: `sku-${below(50)}`, price: 100 + below(9000), quantity: 1 + below(3) })),
  }),
  error: () => ({ message: `failed to load chunk ${below(20)}`, fatal: chance(10) }),
};

function makeEvent() {
  const type = pick(TYPES);
  clock += below(3);
  const event = { id: `e${nextId}`, type, at: clock, data: payloads[type]() };
  if (!chance(2)) nextId++;
  if (chance(80)) event.user = { id: below(2000), plan: chance(25) ? "pro" : "free" };
  if (event.user && chance(70)) event.user.geo = { country: pick(COUNTRIES) };
  if (chance(85)) event.device = { os: pick(SYSTEMS), version: `${1 + below(4)}.${below(10)}.${below(5)}` };
  if (chance(30)) event.tags = times(1 + below(3), () => pick(TAGS));
  if (chance(1)) event.at = "yesterday";
  if (chance(1)) delete event.data;
  if (chance(1)) event.type = "heartbeat";
  return event;
}

function nextBatch() {
  const body = JSON.stringify({ schema: 2, events: times(30 + below(40), makeEvent) });
  return chance(2) ? body.slice(0, -10) : body;
}

const REGIONS = { US: "americas", BR: "americas", DE: "europe", FR: "europe", GB: "europe", JP: "asia", IN: "asia" };
const CENTS_PER_HUNDRED = { USD: 100, EUR: 108, JPY: 67 };

const rule = (path, test, required) => ({ path, keys: path.split("."), test, required });
const isString = (value) => typeof value === "string";
const isNumber = (value) => typeof value === "number";
const isObject = (value) => typeof value === "object" && !Array.isArray(value);
const between = (low, high) => (value) => isNumber(value) && value >= low && value <= high;

const COMMON_RULES = [
  rule("id", isString, true),
  rule("at", Number.isInteger, true),
  rule("data", isObject, true),
  rule("user.id", between(1, 1990), false),
  rule("device.version", (value) => /^\d+\.\d+\.\d+$/.test(value), false),
  rule("tags", (value) => Array.isArray(value) && value.every(isString), false),
];

const RULES_BY_TYPE = {
  view: [rule("data.page", isString, true), rule("data.duration", between(0, 29000), true)],
  click: [rule("data.target.x", between(0, 1270), true), rule("data.target.y", between(0, 800), true)],
  request: [rule("data.status", between(100, 599), true), rule("data.timing.dns", isNumber, false)],
  purchase: [rule("data.currency", (value) => value in CENTS_PER_HUNDRED, true), rule("data.items", Array.isArray, true)],
  error: [rule("data.message", isString, true)],
};

function firstProblem(event, rules) {
  const broken = rules.find((check) => {
    const value = check.keys.reduce((inner, key) => inner?.[key], event);
    return value == null ? check.required : !check.test(value);
  });
  return broken ? `bad ${broken.path}` : null;
}

function validate(event) {
  const rules = RULES_BY_TYPE[event.type];
  if (!rules) return "unknown type";
  return firstProblem(event, COMMON_RULES) ?? firstProblem(event, rules);
}

const sumOf = (rows, field) => rows.reduce((sum, row) => sum + (row[field] ?? 0), 0);
const orderTotal = (items) => items.reduce((sum, item) => sum + item.price * item.quantity, 0);

function enrich(event) {
  const { data, user, device } = event;
  const country = (user?.geo?.country ?? "??").toUpperCase();
  const row = {
    ...event,
    country,
    region: REGIONS[country] ?? "other",
    plan: user?.plan ?? "anonymous",
    platform: device ? `${device.os}/${device.version.split(".")[0]}` : "unknown",
    hour: String(Math.floor(event.at / 3600) % 24),
    page: data.page,
  };
  if (event.type === "view") row.duration = data.duration;
  if (event.type === "request") row.latency = (data.timing.dns ?? 0) + data.timing.server + data.timing.transfer;
  if (event.type === "purchase") {
    row.units = sumOf(data.items, "quantity");
    row.revenue = Math.floor((orderTotal(data.items) * CENTS_PER_HUNDRED[data.currency]) / 100);
  }
  row.failed = data.status === 503 || data.fatal === true;
  return row;
}

function groupBy(rows, field) {
  const groups = new Map();
  for (const row of rows) {
    const key = row[field];
    if (key == null) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

// Running statistics of the field `measure`, for each value of the field `dimension`.
class Summary {
  constructor(dimension, measure) {
    this.dimension = dimension;
    this.measure = measure;
    this.cells = new Map();
  }
  add(rows) {
    const groups = groupBy(rows.filter((row) => row[this.measure] != null), this.dimension);
    for (const [key, group] of groups) {
      const values = group.map((row) => row[this.measure]);
      if (!this.cells.has(key)) this.cells.set(key, { key, count: 0, total: 0, highest: 0 });
      const cell = this.cells.get(key);
      cell.count += group.length;
      cell.total += sumOf(group, this.measure);
      cell.highest = Math.max(cell.highest, ...values);
    }
  }
  describe(limit) {
    const parts = [...this.cells.values()]
      .sort((a, b) => b.total - a.total || (a.key < b.key ? -1 : 1))
      .slice(0, limit)
      .map((cell) => `${cell.key} n=${cell.count} mean=${Math.floor(cell.total / cell.count)} max=${cell.highest}`);
    return `${this.measure} by ${this.dimension}: ${parts.join("; ")}`;
  }
}

class Counter {
  counts = new Map();
  bump(key, by = 1) { this.counts.set(key, (this.counts.get(key) ?? 0) + by); }
  toString() { return [...this.counts.keys()].sort().map((key) => `${key}=${this.counts.get(key)}`).join(", "); }
}

const summaries = [
  new Summary("page", "latency"),
  new Summary("platform", "duration"),
  new Summary("region", "revenue"),
  new Summary("plan", "units"),
  new Summary("hour", "latency"),
];
const rejected = new Counter();
const accepted = new Counter();
const tags = new Counter();
const users = new Map();

function admit(events) {
  const seen = new Set();
  return events.filter((event) => {
    const problem = seen.has(event.id) ? "duplicate" : validate(event);
    seen.add(event.id);
    if (problem) rejected.bump(problem);
    return !problem;
  });
}

function trackUser(row) {
  if (!row.user) return;
  const { id } = row.user;
  if (!users.has(id)) users.set(id, { id, sessions: 0, spent: 0, failures: 0, lastSeen: 0 });
  const user = users.get(id);
  if (row.at - user.lastSeen > 1800) user.sessions++;
  user.lastSeen = row.at;
  user.spent += row.revenue ?? 0;
  if (row.failed) user.failures++;
}

function ingest(body) {
  let batch;
  try {
    batch = JSON.parse(body);
  } catch {
    return rejected.bump("unreadable batch");
  }
  const rows = admit(batch.events).map(enrich);
  for (const [type, group] of groupBy(rows, "type")) accepted.bump(type, group.length);
  for (const summary of summaries) summary.add(rows);
  for (const row of rows) {
    trackUser(row);
    for (const tag of row.tags ?? []) tags.bump(tag);
  }
}

const batches = Number(process.argv[2]);
for (let i = 0; i < batches; i++) ingest(nextBatch());

const people = [...users.values()].sort((a, b) => b.spent - a.spent || a.id - b.id);
const [best] = people;
console.log(`accepted: ${accepted}`);
console.log(`rejected: ${rejected}`);
console.log(`tags: ${tags}`);
for (const summary of summaries) console.log(summary.describe(3));
console.log(`users ${people.length}, sessions ${sumOf(people, "sessions")}, failures ${sumOf(people, "failures")}, best ${best.id} spent ${best.spent}`);
