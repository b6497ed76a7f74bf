// Resolve the dependencies of many projects against one registry, and write their lock files.
class Unsolvable extends Error {}

function parse(source) {
  const parts = source.match(/^(\d+)\.(\d+)\.(\d+)(?:-(.+))?$/);
  if (!parts) throw new Unsolvable("bad range");
  return { major: Number(parts[1]), minor: Number(parts[2]), patch: Number(parts[3]), pre: parts[4] };
}

function show(version) {
  const core = [version.major, version.minor, version.patch].join(".");
  return version.pre ? `${core}-${version.pre}` : core;
}

function compare(a, b) {
  const order = a.major - b.major || a.minor - b.minor || a.patch - b.patch;
  if (order !== 0 || a.pre === b.pre) return order;
  if (!a.pre) return 1;
  if (!b.pre) return -1;
  return a.pre < b.pre ? -1 : 1;
}

const OPERATORS = {
  "": (bound) => (version) => compare(version, bound) === 0,
  ">=": (bound) => (version) => compare(version, bound) >= 0,
  "<": (bound) => (version) => compare(version, bound) < 0,
  "^": (bound) => (version) => version.major === bound.major && compare(version, bound) >= 0,
  "~": (bound) => (version) =>
    version.major === bound.major && version.minor === bound.minor && version.patch >= bound.patch,
};

function comparator(word) {
  if (word === "*") return () => true;
  const digits = word.search(/\d/);
  if (digits < 0) throw new Unsolvable("bad range");
  return OPERATORS[word.slice(0, digits)](parse(word.slice(digits)));
}

const ranges = new Map();

function range(source) {
  if (ranges.has(source)) return ranges.get(source);
  const choices = source.split("||").map((choice) => choice.trim().split(" ").map(comparator));
  const daring = source.includes("-");
  ranges.set(source, (version) => {
    if (version.pre && !daring) return false;
    return choices.some((tests) => tests.every((test) => test(version)));
  });
  return ranges.get(source);
}

const PATIENCE = 400;

function solve(registry, wanted) {
  const chosen = new Map();
  const queue = [];
  let steps = 0;

  function require(needs, by) {
    for (const name of Object.keys(needs).sort()) queue.push({ name, by, range: needs[name] });
  }

  const accepts = (need, release) => range(need.range)(release.version);

  function attempt(at) {
    if (at === queue.length) return true;
    const need = queue[at];
    if (chosen.has(need.name)) return accepts(need, chosen.get(need.name)) && attempt(at + 1);
    const rivals = queue.filter((other) => other.name === need.name);
    const candidates = registry[need.name].filter(
      (release) => !release.yanked && rivals.every((rival) => accepts(rival, release)),
    );
    const mark = queue.length;
    return candidates.reverse().some((release) => {
      if (++steps > PATIENCE) throw new Unsolvable("too hard");
      chosen.set(need.name, release);
      require(release.needs ?? {}, need.name);
      if (attempt(at + 1)) return true;
      queue.length = mark;
      chosen.delete(need.name);
      return false;
    });
  }

  try {
    require(wanted, "(root)");
    return attempt(0) ? { chosen, steps, needs: queue } : { steps, problem: "conflict" };
  } catch (error) {
    if (!(error instanceof Unsolvable)) throw error;
    return { steps, problem: error.message };
  }
}

function installOrder(chosen) {
  const seen = new Set();
  const order = [];
  function visit(name) {
    if (seen.has(name)) return;
    seen.add(name);
    Object.keys(chosen.get(name).needs ?? {})
      .sort()
      .forEach(visit);
    order.push(name);
  }
  [...chosen.keys()].sort().forEach(visit);
  return order;
}

const STEMS = ["log", "http", "yaml", "glob", "uuid", "date", "zip", "term", "sql", "test", "mime", "retry"];
const ENDINGS = ["core", "utils", "kit", "lite", "extra", "cli", "pool", "types"];

let seed = 1618;

function random(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

const names = [];
const registry = {};

function someRange(name) {
  const releases = registry[name];
  const back = random(10) === 0 ? random(releases.length) : random(4);
  const release = releases[releases.length - 1 - back];
  const version = show(release.version);
  const style = random(20);
  if (style === 0) return `~${version}`;
  if (style < 3) return "*";
  if (style < 8) return `>=${version} <${release.version.major + 2}.0.0`;
  if (style < 12) return `^${version} || ^${release.version.major + 1}.0.0`;
  return `^${version}`;
}

function someNeeds(count) {
  const needs = {};
  for (let i = 0; i < count; i++) {
    const name = names[random(names.length)];
    needs[name] = someRange(name);
  }
  return needs;
}

function publish(name) {
  let version = { major: 1, minor: 0, patch: 0 };
  let needs = names.length < 6 ? null : someNeeds(random(4));
  registry[name] = Array.from({ length: 6 + random(14) }, () => {
    const change = random(16);
    if (change === 0) version = { major: version.major + 1, minor: 0, patch: 0 };
    else if (change < 6) version = { major: version.major, minor: version.minor + 1, patch: 0 };
    else version = { major: version.major, minor: version.minor, patch: version.patch + 1 };
    if (needs && random(3) === 0) needs = someNeeds(random(4));
    const release = { version, needs, size: 4 + random(300) };
    if (random(30) === 0) release.yanked = true;
    if (random(40) === 0) release.version = { ...version, pre: `rc.${1 + random(3)}` };
    if (random(25) === 0) release.advisory = `ADV-${1000 + random(9000)}`;
    return release;
  });
  names.push(name);
}

function lockText(solution) {
  const entries = installOrder(solution.chosen).map((name) => {
    const users = solution.needs.filter((need) => need.name === name).map((need) => need.by);
    return `${name} ${show(solution.chosen.get(name).version)}  # for ${users.sort().join(", ")}`;
  });
  return entries.join("\n");
}

for (const ending of ENDINGS) {
  for (const stem of STEMS) publish(`${stem}-${ending}`);
}

const outcomes = {};
const advisories = {};
let steps = 0;
let kilobytes = 0;
let written = 0;
let sample = null;

function buildProject() {
  const wanted = someNeeds(2 + random(6));
  if (random(50) === 0) wanted[names[0]] = "latest";
  const solution = solve(registry, wanted);
  const outcome = solution.problem ?? "locked";
  outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  steps += solution.steps;
  if (!solution.chosen) return;
  for (const release of solution.chosen.values()) {
    kilobytes += release.size;
    if (release.advisory) advisories[release.advisory] = (advisories[release.advisory] ?? 0) + 1;
  }
  sample = lockText(solution);
  written += sample.length;
}

for (let left = Number(process.argv[2] ?? 50); left > 0; left--) buildProject();

console.log(sample);
for (const outcome of Object.keys(outcomes).sort()) console.log(`${outcome}: ${outcomes[outcome]}`);
console.log(`${steps} steps, ${kilobytes} kB to fetch, ${written} characters of lock files`);
console.log(
  Object.keys(advisories)
    .sort()
    .map((id) => `${id} x${advisories[id]}`)
    .join(", "),
);
