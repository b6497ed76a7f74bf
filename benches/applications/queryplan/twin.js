// Runs pipeline queries over a generated shop database of N orders, with iterator operators.
"use strict";

const AGGREGATES = {
  count: { start: () => 0, step: (state) => state + 1, finish: (state) => state },
  sum: { start: () => 0, step: (state, value) => state + value, finish: (state) => state },
  max: { start: () => null, step: (state, value) => (state === null || value > state ? value : state), finish: (state) => state },
  avg: {
    start: () => ({ total: 0, count: 0 }),
    step(state, value) {
      state.total += value;
      state.count++;
      return state;
    },
    finish: (state) => Math.floor(state.total / state.count),
  },
};

// Each operator is an iterator: next() gives a row, or null after the last.
class Operator {
  each(visit) {
    for (let row = this.next(); row !== null; row = this.next()) visit(row);
  }
  collect() {
    const rows = [];
    this.each((row) => rows.push(row));
    return rows;
  }
}

class Scan extends Operator {
  constructor(rows) {
    super();
    this.rows = rows;
    this.at = 0;
  }
  next() {
    return this.at < this.rows.length ? this.rows[this.at++] : null;
  }
}

class Where extends Operator {
  constructor(source, test) {
    super();
    this.source = source;
    this.test = test;
  }
  next() {
    let row = this.source.next();
    while (row !== null && !this.test(row)) row = this.source.next();
    return row;
  }
}

class Project extends Operator {
  constructor(source, columns) {
    super();
    this.source = source;
    this.columns = columns;
  }
  next() {
    const row = this.source.next();
    if (row === null) return null;
    const result = {};
    for (const { name, value } of this.columns) result[name] = value(row);
    return result;
  }
}

class HashJoin extends Operator {
  constructor(left, right, leftKey, rightKey) {
    super();
    this.left = left;
    this.leftKey = leftKey;
    this.index = new Map();
    right.each((row) => {
      const bucket = this.index.get(row[rightKey]);
      if (bucket) bucket.push(row);
      else this.index.set(row[rightKey], [row]);
    });
    this.current = null;
    this.matches = [];
    this.at = 0;
  }
  next() {
    while (this.at >= this.matches.length) {
      this.current = this.left.next();
      if (this.current === null) return null;
      this.matches = this.index.get(this.current[this.leftKey]) ?? [];
      this.at = 0;
    }
    return Object.assign({}, this.current, this.matches[this.at++]);
  }
}

class Group extends Scan {
  constructor(source, keys, outputs) {
    const groups = new Map();
    const kinds = outputs.map((output) => AGGREGATES[output.kind]);
    source.each((row) => {
      const key = keys.map((name) => row[name]).join("|");
      let found = groups.get(key);
      if (!found) {
        found = { row: Object.fromEntries(keys.map((name) => [name, row[name]])), states: kinds.map((kind) => kind.start()) };
        groups.set(key, found);
      }
      kinds.forEach((kind, i) => (found.states[i] = kind.step(found.states[i], row[outputs[i].column])));
    });
    super(Array.from(groups.values(), ({ row, states }) => {
      outputs.forEach((output, i) => (row[output.name] = kinds[i].finish(states[i])));
      return row;
    }));
  }
}

class Order extends Scan {
  constructor(source, keys) {
    super(source.collect().sort((a, b) => {
      for (const { name, descending } of keys) {
        if (a[name] !== b[name]) return a[name] < b[name] !== descending ? -1 : 1;
      }
      return 0;
    }));
  }
}

class Limit extends Operator {
  constructor(source, count) {
    super();
    this.source = source;
    this.remaining = count;
  }
  next() {
    return this.remaining-- > 0 ? this.source.next() : null;
  }
}

const LEVELS = [["or"], ["and"], ["=", "!=", "<", ">"], ["+", "-"], ["*", "/"]];
const BINARY = {
  or: (a, b) => (row) => a(row) || b(row),
  and: (a, b) => (row) => a(row) && b(row),
  "=": (a, b) => (row) => a(row) === b(row),
  "!=": (a, b) => (row) => a(row) !== b(row),
  "<": (a, b) => (row) => a(row) < b(row),
  ">": (a, b) => (row) => a(row) > b(row),
  "+": (a, b) => (row) => a(row) + b(row),
  "-": (a, b) => (row) => a(row) - b(row),
  "*": (a, b) => (row) => a(row) * b(row),
  "/": (a, b) => (row) => Math.floor(a(row) / b(row)),
};

class Planner {
  constructor(query, tables) {
    this.query = query;
    this.tables = tables;
    this.words = query.replace(/[(),|]/g, " $& ").trim().split(/\s+/);
    this.at = 0;
  }
  take() {
    return this.words[this.at++];
  }
  accept(word) {
    if (this.words[this.at] !== word) return false;
    this.at++;
    return true;
  }
  expect(word) {
    if (!this.accept(word)) throw new Error(`expected ${word} in: ${this.query}`);
  }
  list(item) {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }
  operand() {
    const word = this.take();
    const constant = word.startsWith("'") ? word.slice(1, -1) : Number(word);
    if (!Number.isNaN(constant)) return () => constant;
    if (word !== "(") return (row) => row[word];
    const inner = this.expression(0);
    this.expect(")");
    return inner;
  }
  expression(level) {
    if (level === LEVELS.length) return this.operand();
    let left = this.expression(level + 1);
    while (LEVELS[level].includes(this.words[this.at])) left = BINARY[this.take()](left, this.expression(level + 1));
    return left;
  }
  column() {
    const first = this.words[this.at];
    const value = this.expression(0);
    return { name: this.accept("as") ? this.take() : first, value };
  }
  aggregate() {
    const kind = this.take();
    this.expect("(");
    const column = this.take();
    this.expect(")");
    this.expect("as");
    return { kind, column, name: this.take() };
  }
  stage(source) {
    const word = this.take();
    switch (word) {
      case "where":
        return new Where(source, this.expression(0));
      case "select":
        return new Project(source, this.list(() => this.column()));
      case "sort":
        return new Order(source, this.list(() => ({ name: this.take(), descending: this.accept("desc") })));
      case "limit":
        return new Limit(source, Number(this.take()));
      case "join": {
        const right = new Scan(this.tables[this.take()]);
        this.expect("on");
        const leftKey = this.take();
        this.expect("=");
        return new HashJoin(source, right, leftKey, this.take());
      }
      case "group": {
        const keys = this.list(() => this.take());
        this.expect("with");
        return new Group(source, keys, this.list(() => this.aggregate()));
      }
      default:
        throw new Error(`unknown stage ${word}`);
    }
  }
  plan() {
    this.expect("from");
    let root = new Scan(this.tables[this.take()]);
    while (this.accept("|")) root = this.stage(root);
    return root;
  }
}

const REGIONS = ["north", "south", "east", "west", "coast", "hills"];
const TIERS = ["basic", "silver", "gold"];
const CATEGORIES = ["books", "garden", "games", "kitchen", "music", "sport", "tools", "toys"];
const STATUSES = ["paid", "paid", "shipped", "shipped", "shipped", "returned"];

let seed = 4242;
function randomBelow(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}
const pick = (choices) => choices[randomBelow(choices.length)];
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

function makeTables(size) {
  const customers = times(Math.floor(size / 20) + 1, (i) => ({ customer_id: i, name: `customer${i}`, region: pick(REGIONS), tier: pick(TIERS) }));
  const products = times(400, (i) => ({ product_id: i, title: `item${i}`, category: pick(CATEGORIES), price: 100 + randomBelow(9000) }));
  const orders = times(size, (i) => ({
    id: i,
    customer: randomBelow(customers.length),
    product: randomBelow(products.length),
    quantity: 1 + randomBelow(9),
    day: randomBelow(360),
    status: pick(STATUSES),
  }));
  return { customers, products, orders };
}

const queries = (round) => [
  `from orders | where status != 'returned' and day > ${round * 20} | join products on product = product_id
    | select category, quantity * price as amount | group category with sum(amount) as revenue, count(*) as sales
    | sort revenue desc`,
  `from orders | where quantity > ${round + 2} | join customers on customer = customer_id
    | select region, tier, day / 30 as month, quantity
    | group region, tier, month with sum(quantity) as units, max(quantity) as largest | sort units desc, region | limit 20`,
  `from orders | group customer with count(*) as visits, max(day) as latest, avg(quantity) as usual
    | where visits > ${16 + round} | join customers on customer = customer_id
    | select name, visits, usual, 360 - latest as idle | sort idle desc, name | limit 50`,
  `from orders | where status = 'returned' or (day < ${30 + round * 5} and quantity > 4)
    | join products on product = product_id | join customers on customer = customer_id
    | select id, name, title, quantity * price * (100 - ${round}) / 100 as refund | sort refund desc, title | limit 100`,
  `from products | where price > ${6000 + round * 400} | join orders on product_id = product
    | group title, status with avg(quantity) as usual, count(*) as sales | sort sales desc, title, status | limit 30`
];

const show = (row) => Object.keys(row).sort().map((name) => `${name}=${row[name]}`).join(" ");

const tables = makeTables(Number(process.argv[2]));
let checksum = 0;
let rowCount = 0;
for (let round = 0; round < 4; round++) {
  queries(round).forEach((query, i) => {
    const rows = new Planner(query, tables).plan().collect();
    rowCount += rows.length;
    for (const row of rows) {
      for (const c of show(row)) checksum = (checksum * 31 + c.codePointAt(0)) % 1000000007;
    }
    if (round === 0) console.log(`query ${i + 1}: ${rows.length} rows, first ${show(rows[0] ?? {})}`);
  });
}
console.log(`rows ${rowCount}, checksum ${checksum}`);
