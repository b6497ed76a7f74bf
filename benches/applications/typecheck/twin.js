// Generates N programs in a small ML-like language, and infers their types by unification.
"use strict";

// Immutable linked lists, where null is the empty one.
const list = {
  cons: (head, tail) => ({ head, tail }),
  fold(items, f, initial = null) {
    let result = initial;
    for (let cell = items; cell; cell = cell.tail) result = f(result, cell.head);
    return result;
  },
  filter: (items, keep) => list.reverse(list.fold(items, (kept, item) => (keep(item) ? list.cons(item, kept) : kept))),
  reverse: (items) => list.fold(items, (result, item) => list.cons(item, result)),
  size: (items) => list.fold(items, (count) => count + 1, 0),
  nth: (items, n) => (n === 0 ? items.head : list.nth(items.tail, n - 1)),
};

// Immutable search trees for environments, where null is the empty one.
const tree = {
  get(root, key) {
    let node = root;
    while (node && node.key !== key) node = key < node.key ? node.left : node.right;
    return node?.value;
  },
  put(root, key, value) {
    if (!root) return { key, value, left: null, right: null };
    if (key === root.key) return { ...root, value };
    if (key < root.key) return { ...root, left: tree.put(root.left, key, value) };
    return { ...root, right: tree.put(root.right, key, value) };
  },
};

class Type {
  resolve() { return this; }
}

class Variable extends Type {
  constructor(id, level) {
    super();
    this.id = id;
    this.level = level;
    this.instance = null;
  }
  resolve() {
    if (!this.instance) return this;
    this.instance = this.instance.resolve();
    return this.instance;
  }
  contains(variable) { return this === variable; }
  lowerTo(level) { this.level = Math.min(this.level, level); }
  copy(replaceVariable) { return replaceVariable(this); }
  show(nameOf) { return nameOf(this); }
}

class Operator extends Type {
  constructor(name, parts) {
    super();
    this.name = name;
    this.parts = parts;
  }
  contains(variable) { return this.parts.some((part) => part.resolve().contains(variable)); }
  lowerTo(level) {
    for (const part of this.parts) part.resolve().lowerTo(level);
  }
  copy(replaceVariable) {
    return new this.constructor(this.name, this.parts.map((part) => part.resolve().copy(replaceVariable)));
  }
  show(nameOf) {
    if (this.parts.length === 0) return this.name;
    return `${this.name}<${this.parts.map((part) => part.resolve().show(nameOf)).join(", ")}>`;
  }
}

class Arrow extends Operator {
  show(nameOf) { return `(${this.parts[0].resolve().show(nameOf)} -> ${this.parts[1].resolve().show(nameOf)})`; }
}

const INT = new Operator("Int", []);
const BOOL = new Operator("Bool", []);
const listOf = (item) => new Operator("List", [item]);
const pairOf = (first, second) => new Operator("Pair", [first, second]);
const arrow = (from, to) => new Arrow("Arrow", [from, to]);

// A function that gives one answer for each variable, asking `make` the first time.
function perVariable(make) {
  const seen = new Map();
  return (variable) => {
    let answer = seen.get(variable.id);
    if (answer === undefined) {
      answer = make();
      seen.set(variable.id, answer);
    }
    return answer;
  };
}

function describe(type) {
  let count = 0;
  return type.resolve().show(perVariable(() => `t${count++}`));
}

class CheckError extends Error {}

class Checker {
  level = 0;
  variables = 0;
  unifications = 0;
  fresh() { return new Variable(this.variables++, this.level); }
  bind(variable, type) {
    if (type.contains(variable)) throw new CheckError("infinite type");
    type.lowerTo(variable.level);
    variable.instance = type;
  }
  unify(left, right) {
    const a = left.resolve();
    const b = right.resolve();
    this.unifications++;
    if (a === b) return;
    if (a instanceof Variable) return this.bind(a, b);
    if (b instanceof Variable) return this.bind(b, a);
    if (a.name !== b.name) throw new CheckError("mismatch");
    a.parts.forEach((part, i) => this.unify(part, b.parts[i]));
  }
  instantiate({ type, level }) {
    if (level === null) return type;
    const renamed = perVariable(() => this.fresh());
    return type.resolve().copy((variable) => (variable.level > level ? renamed(variable) : variable));
  }
}

class Node {
  children() { return []; }
  size() { return this.children().reduce((sum, child) => sum + child.size(), 1); }
}

class Literal extends Node {
  constructor(value) {
    super();
    this.value = value;
  }
  infer() { return typeof this.value === "number" ? INT : BOOL; }
}

class Name extends Node {
  constructor(name) {
    super();
    this.name = name;
  }
  infer(env, checker) {
    const scheme = tree.get(env, this.name);
    if (!scheme) throw new CheckError("unbound name");
    return checker.instantiate(scheme);
  }
}

class Lambda extends Node {
  constructor(parameter, body) {
    super();
    this.parameter = parameter;
    this.body = body;
  }
  children() { return [this.body]; }
  infer(env, checker) {
    const type = checker.fresh();
    return arrow(type, this.body.infer(tree.put(env, this.parameter, { type, level: null }), checker));
  }
}

class Apply extends Node {
  constructor(callee, argument) {
    super();
    this.callee = callee;
    this.argument = argument;
  }
  children() { return [this.callee, this.argument]; }
  infer(env, checker) {
    const callee = this.callee.infer(env, checker);
    const argument = this.argument.infer(env, checker);
    const result = checker.fresh();
    checker.unify(callee, arrow(argument, result));
    return result;
  }
}

class Let extends Node {
  constructor(name, value, body) {
    super();
    this.name = name;
    this.value = value;
    this.body = body;
  }
  children() { return [this.value, this.body]; }
  infer(env, checker) {
    checker.level++;
    const type = this.value.infer(env, checker);
    checker.level--;
    return this.body.infer(tree.put(env, this.name, { type, level: checker.level }), checker);
  }
}

class If extends Node {
  constructor(test, yes, no) {
    super();
    this.test = test;
    this.yes = yes;
    this.no = no;
  }
  children() { return [this.test, this.yes, this.no]; }
  infer(env, checker) {
    checker.unify(this.test.infer(env, checker), BOOL);
    const type = this.yes.infer(env, checker);
    checker.unify(type, this.no.infer(env, checker));
    return type;
  }
}

const applied = (first, operands) => operands.reduce((callee, argument) => new Apply(callee, argument), first);
const builtin = (name, operands) => applied(new Name(name), operands);

function makePrelude() {
  const checker = new Checker();
  const a = checker.fresh();
  const b = checker.fresh();
  const binary = (x, y, result) => arrow(x, arrow(y, result));
  const signatures = [
    ["head", arrow(listOf(a), a)], ["cons", binary(a, listOf(a), listOf(a))],
    ["map", binary(arrow(a, b), listOf(a), listOf(b))], ["nil", listOf(a)],
    ["add", binary(INT, INT, INT)], ["equal", binary(a, a, BOOL)],
    ["pair", binary(a, b, pairOf(a, b))], ["first", arrow(pairOf(a, b), a)],
  ];
  return signatures.reduce((env, [name, type]) => tree.put(env, name, { type, level: -1 }), null);
}

let seed = 1978;
function below(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

// The generator aims at a sort of value, and now and then slips.
const SORTS = ["int", "bool", "list", "pair", "function"];

function leaf(goal, scope) {
  if (below(400) === 0) return below(2) === 0 ? new Name("missing") : new Lambda("w", builtin("w", [new Name("w")]));
  const usable = below(60) === 0 ? scope : list.filter(scope, (entry) => entry.goal === goal);
  if (usable && below(4) > 0) return new Name(list.nth(usable, below(list.size(usable))).name);
  switch (goal) {
    case "int": return new Literal(below(100));
    case "bool": return new Literal(below(2) === 0);
    case "list": return new Name("nil");
    case "pair": return builtin("pair", [new Literal(0), new Name("nil")]);
    default: return new Lambda("x", new Name("x"));
  }
}

function generate(goal, depth, scope) {
  if (depth === 0) return leaf(goal, scope);
  const name = `v${below(30)}`;
  const other = SORTS[below(SORTS.length)];
  const part = (wanted) => generate(wanted, depth - 1, scope);
  const under = (wanted, bound) => generate(wanted, depth - 1, list.cons({ name, goal: bound }, scope));
  const choice = below(10);
  if (choice < 2) return new Let(name, part(other), under(goal, other));
  if (choice === 2) return new If(part("bool"), part(goal), part(goal));
  if (choice === 3) return applied(new Lambda(name, under(goal, other)), [part(other)]);
  switch (goal) {
    case "int":
      if (choice === 4) return builtin("head", [part("list")]);
      if (choice === 5) return builtin("first", [part("pair")]);
      return builtin("add", [part("int"), part("int")]);
    case "bool": return builtin("equal", [part(other), part(other)]);
    case "list":
      if (choice < 7) return builtin("map", [part("function"), part("list")]);
      return builtin("cons", [part("int"), part("list")]);
    case "pair": return builtin("pair", [part("int"), part("list")]);
    default: return new Lambda(name, under("int", "int"));
  }
}

const prelude = makePrelude();

function verdict(program, checker) {
  try {
    return describe(program.infer(prelude, checker));
  } catch (error) {
    if (!(error instanceof CheckError)) throw error;
    return `error: ${error.message}`;
  }
}

const totals = { nodes: 0, variables: 0, unifications: 0 };
const verdicts = new Map();
const programs = Number(process.argv[2]);
for (let i = 0; i < programs; i++) {
  const program = generate(SORTS[below(SORTS.length)], 3 + below(4), null);
  const checker = new Checker();
  const label = verdict(program, checker);
  verdicts.set(label, (verdicts.get(label) ?? 0) + 1);
  totals.nodes += program.size();
  totals.variables += checker.variables;
  totals.unifications += checker.unifications;
}

const rows = [...verdicts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
console.log(`nodes ${totals.nodes}, variables ${totals.variables}, unifications ${totals.unifications}`);
console.log(`distinct verdicts ${rows.length}`);
for (const [label, count] of rows.slice(0, 8)) console.log(`${count} ${label}`);
