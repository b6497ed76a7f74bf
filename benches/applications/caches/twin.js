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

function makeRing() {
  const ends = {};
  let count = 0;
  ends.older = ends;
  ends.newer = ends;
  return {
    count: () => count,
    oldest: () => ends.newer,
    add(entry) {
      entry.older = ends.older;
      entry.newer = ends;
      ends.older.newer = entry;
      ends.older = entry;
      count++;
    },
    remove(entry) {
      entry.older.newer = entry.newer;
      entry.newer.older = entry.older;
      count--;
    },
  };
}

function firstIn() {
  const ring = makeRing();
  return { added: ring.add, used: () => {}, removed: ring.remove, victim: ring.oldest };
}

function leastRecent() {
  const ring = makeRing();
  function used(entry) {
    ring.remove(entry);
    ring.add(entry);
  }
  return { added: ring.add, used, removed: ring.remove, victim: ring.oldest };
}

function secondChance() {
  const ring = makeRing();
  function victim() {
    let entry = ring.oldest();
    while (entry.marked) {
      entry.marked = false;
      ring.remove(entry);
      ring.add(entry);
      entry = ring.oldest();
    }
    return entry;
  }
  return { added: ring.add, used: (entry) => (entry.marked = true), removed: ring.remove, victim };
}

function segmented() {
  const trial = makeRing();
  const kept = makeRing();
  const removed = (entry) => (entry.marked ? kept.remove(entry) : trial.remove(entry));
  function used(entry) {
    removed(entry);
    entry.marked = true;
    kept.add(entry);
    if (kept.count() <= 4 * trial.count()) return;
    const demoted = kept.oldest();
    kept.remove(demoted);
    demoted.marked = false;
    trial.add(demoted);
  }
  return { added: trial.add, used, removed, victim: () => (trial.count() > 0 ? trial.oldest() : kept.oldest()) };
}

const POLICIES = [
  { name: "first in", make: firstIn },
  { name: "least recent", make: leastRecent },
  { name: "second chance", make: secondChance },
  { name: "segmented", make: segmented },
];

function makeOrigin(catalogue) {
  let served = 0;
  function fetch(request) {
    const page = catalogue.get(request.path);
    if (!page) return { status: 404, size: 0, lifetime: 0, delay: 60 };
    served += page.size;
    return { status: 200, size: page.size, lifetime: page.lifetime, delay: 80 + Math.floor(page.size / 20) };
  }
  return { fetch, served: () => served };
}

function makeCache(upstream, policy, capacity, delay) {
  const entries = new Map();
  let held = 0;
  let hits = 0;
  let misses = 0;
  let evictions = 0;

  function drop(entry) {
    policy.removed(entry);
    entries.delete(entry.path);
    held -= entry.size;
  }

  function store(request, response) {
    const entry = { path: request.path, size: response.size, expires: request.time + response.lifetime, marked: false };
    while (held + entry.size > capacity) {
      drop(policy.victim());
      evictions++;
    }
    entries.set(entry.path, entry);
    held += entry.size;
    policy.added(entry);
  }

  function fetch(request) {
    const entry = entries.get(request.path);
    if (entry && entry.expires > request.time) {
      hits++;
      policy.used(entry);
      return { status: 200, size: entry.size, lifetime: entry.expires - request.time, delay };
    }
    if (entry) drop(entry);
    misses++;
    const response = upstream.fetch(request);
    if (response.status === 200 && response.size * 10 < capacity) store(request, response);
    return { ...response, delay: response.delay + delay };
  }

  return { fetch, stats: () => ({ hits, misses, evictions }) };
}

function makeBalancer(servers) {
  return { fetch: (request) => servers[request.client % servers.length].fetch(request) };
}

function makeBucket(burst, perSecond) {
  let tokens = burst;
  let filledAt = 0;
  return (now) => {
    tokens = Math.min(burst, tokens + ((now - filledAt) * perSecond) / 1000);
    filledAt = now;
    if (tokens < 1) return false;
    tokens -= 1;
    return true;
  };
}

function makeLimiter(upstream, clients) {
  const buckets = Array.from({ length: clients }, () => makeBucket(10, 2));
  return {
    fetch: (request) => (buckets[request.client](request.time) ? upstream.fetch(request) : { status: 429, size: 0, lifetime: 0, delay: 1 }),
  };
}

function makeMeter(upstream) {
  const statuses = {};
  let delay = 0;
  let sent = 0;
  function fetch(request) {
    const response = upstream.fetch(request);
    statuses[response.status] = (statuses[response.status] ?? 0) + 1;
    delay += response.delay;
    sent += response.size;
    return response;
  }
  return { fetch, stats: () => ({ statuses, delay, sent }) };
}

const PAGES = 4000;
const CLIENTS = 200;
const SECTIONS = [
  { folder: "news", extension: "html", largest: 90, lifetime: 60000 },
  { folder: "images", extension: "jpg", largest: 900, lifetime: 3600000 },
  { folder: "scripts", extension: "js", largest: 300, lifetime: 900000 },
  { folder: "api", extension: "json", largest: 20, lifetime: 5000 },
];

function makeSite() {
  const random = makeRng(11);
  const catalogue = new Map();
  const paths = Array.from({ length: PAGES }, (_, id) => {
    const section = random.pick(SECTIONS);
    const path = `/${section.folder}/${id}.${section.extension}`;
    catalogue.set(path, { size: random.between(2, section.largest), lifetime: section.lifetime });
    return path;
  });
  return { catalogue, paths };
}

function makeTraffic(paths) {
  const random = makeRng(23);
  let time = 0;
  let crawled = 0;
  return () => {
    const roll = random.next();
    time += random.below(20);
    if (random.chance(0.05)) return { time, client: 0, path: paths[crawled++ % PAGES] };
    const client = random.between(1, CLIENTS - 1);
    if (random.chance(0.01)) return { time, client, path: `/old/${random.below(500)}.html` };
    return { time, client, path: paths[Math.floor(roll * roll * roll * roll * PAGES)] };
  };
}

function describe(caches) {
  const all = caches.map((cache) => cache.stats());
  const total = (field) => all.reduce((sum, stats) => sum + stats[field], 0);
  return `${total("hits")} hits, ${total("misses")} misses, ${total("evictions")} evictions`;
}

const site = makeSite();
const requests = Number(process.argv[2]);

for (const policy of POLICIES) {
  const origin = makeOrigin(site.catalogue);
  const shield = makeCache(origin, policy.make(), 250000, 25);
  const edges = Array.from({ length: 4 }, () => makeCache(shield, policy.make(), 60000, 4));
  const front = makeMeter(makeLimiter(makeBalancer(edges), CLIENTS));
  const nextRequest = makeTraffic(site.paths);
  for (let made = 0; made < requests; made++) front.fetch(nextRequest());

  const stats = front.stats();
  console.log(`${policy.name}: ${stats.delay} ms of waiting, ${stats.sent} kB sent, ${origin.served()} kB from the origin`);
  console.log("  edges:", describe(edges));
  console.log("  shield:", describe([shield]));
  console.log("  statuses:", JSON.stringify(stats.statuses));
}
