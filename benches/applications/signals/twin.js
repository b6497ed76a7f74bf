// Drives a reactive task board through N user actions, rebuilding and diffing its virtual tree after each.
"use strict";

const stats = { computes: 0, effects: 0 };
let running = null;
let pending = [];
let batchDepth = 0;

class Source {
  observers = new Set();
  track() {
    if (running === null) return;
    running.sources.add(this);
    this.observers.add(running);
  }
  invalidate() {
    for (const node of this.observers) {
      if (node.stale) continue;
      node.stale = true;
      node.notify();
    }
  }
}

class Signal extends Source {
  constructor(value) {
    super();
    this.value = value;
  }
  get() {
    this.track();
    return this.value;
  }
  set(value) {
    if (value === this.value) return;
    this.value = value;
    this.invalidate();
    if (batchDepth === 0) flush();
  }
  update(change) {
    this.set(change(this.value));
  }
}

class Computed extends Source {
  sources = new Set();
  stale = true;
  value = null;
  constructor(body) {
    super();
    this.body = body;
  }
  get() {
    this.track();
    if (this.stale) {
      stats.computes++;
      this.run();
    }
    return this.value;
  }
  run() {
    const outer = running;
    this.dispose();
    running = this;
    this.stale = false;
    this.value = this.body();
    running = outer;
  }
  notify() {
    this.invalidate();
  }
  dispose() {
    for (const source of this.sources) source.observers.delete(this);
    this.sources.clear();
  }
}

class Effect extends Computed {
  notify() {
    pending.push(this);
  }
}

function flush() {
  while (pending.length > 0) {
    const ready = pending;
    pending = [];
    stats.effects += ready.length;
    for (const node of ready) node.run();
  }
}

function batch(body) {
  batchDepth++;
  body();
  batchDepth--;
  if (batchDepth === 0) flush();
}

const signal = (value) => new Signal(value);
const computed = (body) => new Computed(body);
const effect = (body) => new Effect(body).run();

function h(tag, props = {}, children = []) {
  return {
    tag,
    key: props.key,
    props,
    children: children.filter((child) => child !== null).map((child) => (typeof child === "number" ? String(child) : child)),
  };
}

function render(node) {
  if (typeof node === "string") return node;
  const attributes = Object.keys(node.props).sort().map((name) => ` ${name}="${node.props[name]}"`);
  return `<${node.tag}${attributes.join("")}>${node.children.map(render).join("")}</${node.tag}>`;
}

function diff(oldRoot, newRoot) {
  const patches = [];

  function compareProps(before, after, path) {
    for (const name in after) {
      if (before[name] !== after[name]) patches.push({ op: "set", path, name, value: after[name] });
    }
    for (const name in before) {
      if (!(name in after)) patches.push({ op: "unset", path, name });
    }
  }

  function compareKeyed(before, after, path) {
    const places = new Map();
    before.forEach((child, i) => places.set(child.key, i));
    let furthest = 0;
    after.forEach((child, i) => {
      const was = places.get(child.key);
      if (was === undefined) {
        patches.push({ op: "insert", path, index: i, html: render(child) });
        return;
      }
      places.delete(child.key);
      if (was < furthest) patches.push({ op: "move", path, index: i });
      else furthest = was;
      compare(before[was], child, `${path}/${i}`);
    });
    for (const index of places.values()) patches.push({ op: "remove", path, index });
  }

  function compareInOrder(before, after, path) {
    for (let i = 0; i < Math.max(before.length, after.length); i++) {
      if (i >= before.length) patches.push({ op: "insert", path, index: i, html: render(after[i]) });
      else if (i >= after.length) patches.push({ op: "remove", path, index: i });
      else compare(before[i], after[i], `${path}/${i}`);
    }
  }

  function compare(before, after, path) {
    if (before === after) return;
    if (typeof before === "string" || typeof after === "string" || before.tag !== after.tag) {
      patches.push({ op: "replace", path, html: render(after) });
      return;
    }
    compareProps(before.props, after.props, path);
    if (after.children[0]?.key !== undefined) compareKeyed(before.children, after.children, path);
    else compareInOrder(before.children, after.children, path);
  }

  compare(oldRoot, newRoot, "");
  return patches;
}

const LANES = ["todo", "doing", "review", "done"];
const PEOPLE = ["ada", "bo", "cyd", "dev", "eli"];
const VERBS = ["fix", "write", "test", "ship", "plan", "measure"];
const NOUNS = ["login", "search", "billing", "export", "docs", "cache", "menu"];

let seed = 9001;
function randomBelow(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}
const pick = (choices) => choices[randomBelow(choices.length)];
const randomTitle = () => `${pick(VERBS)} ${pick(NOUNS)}`;

let nextId = 0;
class Task {
  id = `t${nextId++}`;
  title = signal(randomTitle());
  lane = signal(pick(LANES));
  owner = signal(pick(PEOPLE));
  points = signal(1 + randomBelow(8));
  label = computed(() => `${this.title.get()} (${this.points.get()})`);
}

const tasks = signal(Array.from({ length: 40 }, () => new Task()));
const query = signal("");
const byPoints = signal(false);
const selected = signal("");

const visible = computed(() => tasks.get().filter((task) => task.title.get().includes(query.get())));
const totalPoints = (list) => list.reduce((sum, task) => sum + task.points.get(), 0);
const lanes = LANES.map((name) => {
  const cards = computed(() => {
    const mine = visible.get().filter((task) => task.lane.get() === name);
    if (!byPoints.get()) return mine;
    return mine.map((task) => ({ task, points: task.points.get() })).sort((a, b) => b.points - a.points).map(({ task }) => task);
  });
  return { name, cards, points: computed(() => totalPoints(cards.get())) };
});
const workloads = PEOPLE.map((name) => ({
  name,
  points: computed(() => totalPoints(tasks.get().filter((task) => task.owner.get() === name && task.lane.get() !== "done"))),
}));

function cardView(task) {
  const props = { key: task.id, class: task.points.get() > 5 ? "card large" : "card" };
  if (selected.get() === task.id) props.selected = true;
  return h("li", props, [
    h("span", { class: "label" }, [task.label.get()]),
    h("img", { src: `${task.owner.get()}.png` }),
    task.lane.get() === "review" ? h("button", { action: "approve" }, ["Approve"]) : null,
  ]);
}

const laneView = (lane) => h("section", { id: lane.name }, [
  h("h2", {}, [lane.name, h("small", {}, [lane.points.get()])]),
  h("ul", {}, lane.cards.get().map(cardView)),
]);

const pageView = () => h("main", {}, [
  h("header", {}, [h("input", { value: query.get() }), `${visible.get().length} of ${tasks.get().length}`]),
  h("div", { class: "lanes" }, lanes.map(laneView)),
  h("footer", {}, workloads.map((load) => h("meter", { key: load.name, value: load.points.get() }, [load.name]))),
]);

const patchCounts = { insert: 0, move: 0, remove: 0, replace: 0, set: 0, unset: 0 };
let tree = h("main");
let patchSize = 0;
let overloads = 0;
effect(() => {
  const fresh = pageView();
  for (const patch of diff(tree, fresh)) {
    patchCounts[patch.op]++;
    patchSize += patch.path.length + (patch.html ?? "").length + (patch.index ?? 0);
  }
  tree = fresh;
});
for (const load of workloads) {
  effect(() => {
    if (load.points.get() > 40) overloads++;
  });
}

const actions = [
  (task) => task.lane.set(pick(LANES)),
  (task) => task.title.set(randomTitle()),
  (task) => task.points.update((points) => (points % 8) + 1),
  (task) => selected.set(task.id),
  () => query.set(randomBelow(4) === 0 ? pick(NOUNS) : ""),
  () => byPoints.update((on) => !on),
  (task) => batch(() => {
    task.owner.set(pick(PEOPLE));
    task.lane.set("doing");
  }),
  (task) => batch(() => {
    tasks.update((list) => [...list.filter((other) => other !== task), new Task()]);
    task.label.dispose();
  }),
];

const steps = Number(process.argv[2]);
for (let step = 0; step < steps; step++) pick(actions)(pick(tasks.get()));

console.log(`computes ${stats.computes}, effects ${stats.effects}, overloads ${overloads}`);
console.log(`patches ${JSON.stringify(patchCounts)}, size ${patchSize}`);
console.log(lanes.map((lane) => `${lane.name} ${lane.points.get()}`).join(", "));
console.log(`page ${[...render(tree)].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 1000000007, 0)}`);
