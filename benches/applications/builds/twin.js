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

const sortedKeys = (collection) => [...collection.keys()].sort();

function reversed(graph) {
  const names = sortedKeys(graph);
  const result = new Map(names.map((name) => [name, []]));
  for (const from of names) for (const to of graph.get(from)) result.get(to).push(from);
  return result;
}

function reachable(graph, starts) {
  const seen = new Set(starts);
  for (const name of seen) for (const next of graph.get(name)) seen.add(next);
  return [...seen];
}

function components(graph) {
  const marks = new Map();
  const stack = [];
  const found = [];
  let count = 0;

  function visit(name) {
    const mark = { index: count, low: count, open: true };
    const depth = stack.length;
    count++;
    marks.set(name, mark);
    stack.push(name);
    for (const next of graph.get(name)) {
      const other = marks.get(next);
      if (!other) mark.low = Math.min(visit(next), mark.low);
      else if (other.open) mark.low = Math.min(other.index, mark.low);
    }
    if (mark.low < mark.index) return mark.low;
    const members = stack.splice(depth);
    for (const member of members) marks.get(member).open = false;
    found.push(members.sort());
    return mark.low;
  }

  for (const name of sortedKeys(graph)) if (!marks.has(name)) visit(name);
  return found;
}

function condense(graph, groups) {
  const leader = new Map();
  const edges = new Map();
  for (const members of groups) for (const member of members) leader.set(member, members[0]);
  for (const members of groups) {
    const targets = new Set();
    for (const member of members) for (const next of graph.get(member)) targets.add(leader.get(next));
    targets.delete(members[0]);
    edges.set(members[0], sortedKeys(targets));
  }
  return { leader, edges };
}

const TEAMS = ["ads", "auth", "billing", "chat", "maps", "media", "search", "store"];
const KINDS = ["api", "core", "model", "service", "view"];
const PACKAGES = 900;
const WORKERS = 8;
const random = makeRng(1976);

function makeRepository() {
  const names = Array.from({ length: PACKAGES }, (_, i) => `${TEAMS[i % TEAMS.length]}/${random.pick(KINDS)}${i}`);
  const needs = new Map();
  const seconds = new Map();
  names.forEach((name, i) => {
    const wanted = Array.from({ length: i < 16 ? 0 : random.between(1, 4) }, () => {
      if (random.chance(0.4)) return names[random.below(16)];
      if (random.chance(0.1)) return names[random.below(i)];
      return names[i - TEAMS.length * random.between(1, Math.min(12, Math.floor(i / TEAMS.length)))];
    });
    needs.set(name, sortedKeys(new Set(wanted)));
    seconds.set(name, random.between(2, 90));
  });
  for (const name of names) {
    const [first] = needs.get(name);
    if (first && random.chance(0.015) && names.indexOf(first) >= 16) needs.get(first).push(name);
  }
  return { names, needs, seconds };
}

const repository = makeRepository();
const groups = components(repository.needs);
const units = condense(repository.needs, groups);
const users = reversed(units.edges);
const cost = new Map();
const position = new Map();
groups.forEach((members, i) => {
  cost.set(members[0], members.reduce((sum, member) => sum + repository.seconds.get(member), 0));
  position.set(members[0], i);
});

function needlessEdges(unit) {
  const direct = units.edges.get(unit);
  const implied = new Set(reachable(units.edges, direct.flatMap((next) => units.edges.get(next))));
  return direct.filter((next) => implied.has(next)).length;
}

function schedule(dirty) {
  const freeAt = new Array(WORKERS).fill(0);
  const doneAt = new Map();
  const chain = new Map();
  let longest = 0;
  const ordered = dirty.map((unit) => ({ unit, at: position.get(unit) })).sort((a, b) => a.at - b.at);
  for (const { unit } of ordered) {
    const worker = freeAt.indexOf(Math.min(...freeAt));
    let start = freeAt[worker];
    let before = 0;
    for (const needed of units.edges.get(unit)) {
      start = Math.max(start, doneAt.get(needed) ?? 0);
      before = Math.max(before, chain.get(needed) ?? 0);
    }
    const seconds = cost.get(unit);
    doneAt.set(unit, start + seconds);
    chain.set(unit, before + seconds);
    freeAt[worker] = start + seconds;
    longest = Math.max(longest, before + seconds);
  }
  return { wall: Math.max(...freeAt), longest };
}

const rebuilds = new Map();
const byTeam = new Map(TEAMS.map((name) => [name, { commits: 0, units: 0, wall: 0, longest: 0 }]));

function commit() {
  const touched = Array.from({ length: random.between(1, 3) }, () => random.pick(repository.names));
  const dirty = reachable(users, touched.map((name) => units.leader.get(name)));
  const timing = schedule(dirty);
  const team = byTeam.get(touched[0].split("/")[0]);
  for (const unit of dirty) rebuilds.set(unit, (rebuilds.get(unit) ?? 0) + 1);
  team.commits++;
  team.units += dirty.length;
  team.wall += timing.wall;
  team.longest += timing.longest;
}

const cycles = groups.filter((members) => members.length > 1);
console.log(`${PACKAGES} packages in ${groups.length} units, with ${cycles.length} cycles`);
for (const members of cycles) console.log(`  ${members.join(" ")}`);

const everything = sortedKeys(units.edges);
const clean = schedule(everything);
console.log(`${everything.map(needlessEdges).reduce((a, b) => a + b)} needless edges`);
console.log(`a clean build takes ${clean.wall} s, and its longest chain ${clean.longest} s`);

function layerSizes() {
  const layers = new Map();
  const sizes = [];
  for (const [unit] of groups) {
    const layer = units.edges.get(unit).reduce((highest, needed) => Math.max(highest, layers.get(needed) + 1), 0);
    layers.set(unit, layer);
    sizes[layer] = (sizes[layer] ?? 0) + 1;
  }
  return sizes;
}

console.log(`units by layer: ${layerSizes().join(" ")}`);

const commits = Number(process.argv[2]);
for (let made = 0; made < commits; made++) commit();

for (const [name, team] of byTeam) {
  console.log(`${name}: ${team.commits} commits rebuilt ${team.units} units in ${team.wall} s, at best ${team.longest} s`);
}
const spent = (unit) => rebuilds.get(unit) * cost.get(unit);
for (const unit of sortedKeys(rebuilds).sort((a, b) => spent(b) - spent(a)).slice(0, 8)) {
  console.log(`${unit}: ${rebuilds.get(unit)} rebuilds of ${cost.get(unit)} s`);
}
