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

const sum = (values) => values.reduce((a, b) => a + b, 0);
const FUNCTIONS = {
  SUM: sum,
  MIN: (values) => Math.min(...values),
  MAX: (values) => Math.max(...values),
  AVERAGE: (values) => sum(values) / values.length,
  FLOOR: (values) => Math.floor(values[0]),
  IF: (values) => (values[0] !== 0 ? values[1] : values[2]),
};

const finite = (n) => (Number.isFinite(n) ? n : 0);
const OPERATORS = {
  "<": { power: 1, join: (a, b) => () => (a() < b() ? 1 : 0) },
  ">": { power: 1, join: (a, b) => () => (a() > b() ? 1 : 0) },
  "+": { power: 2, join: (a, b) => () => a() + b() },
  "-": { power: 2, join: (a, b) => () => a() - b() },
  "*": { power: 3, join: (a, b) => () => a() * b() },
  "/": { power: 3, join: (a, b) => () => finite(a() / b()) },
};

const isWordy = (c) => (c >= "A" && c <= "Z") || (c >= "0" && c <= "9") || c === ".";

function makeScanner(source) {
  let at = 0;
  let token = null;
  function advance() {
    const taken = token;
    while (source[at] === " ") at++;
    const start = at;
    while (at < source.length && isWordy(source[at])) at++;
    if (at === start && at < source.length) at++;
    token = source.slice(start, at);
    return taken;
  }
  function accept(wanted) {
    if (token !== wanted) return false;
    advance();
    return true;
  }
  advance();
  return { peek: () => token, advance, accept };
}

function compile(source, refer) {
  const scanner = makeScanner(source);

  function range(from, to) {
    const readers = [];
    for (let column = from.charCodeAt(0); column <= to.charCodeAt(0); column++) {
      for (let row = Number(from.slice(1)); row <= Number(to.slice(1)); row++) {
        readers.push(refer(String.fromCharCode(column) + row).value);
      }
    }
    return readers;
  }

  function invocation(name) {
    const f = FUNCTIONS[name];
    let readers = [];
    do {
      readers = readers.concat(expression(1));
    } while (scanner.accept(","));
    scanner.accept(")");
    return () => f(readers.map((read) => read()));
  }

  function operand() {
    const token = scanner.advance();
    if (token === "(") {
      const inner = expression(1);
      scanner.accept(")");
      return inner;
    }
    const constant = Number(token);
    if (!Number.isNaN(constant)) return [() => constant];
    if (scanner.accept("(")) return [invocation(token)];
    if (scanner.accept(":")) return range(token, scanner.advance());
    return [refer(token).value];
  }

  function expression(leastPower) {
    let left = operand();
    let operator = OPERATORS[scanner.peek()];
    while (operator && operator.power >= leastPower) {
      scanner.advance();
      left = [operator.join(left[0], expression(operator.power + 1)[0])];
      operator = OPERATORS[scanner.peek()];
    }
    return left;
  }

  return expression(1)[0];
}

function makeSheet() {
  const cells = new Map();
  const history = [];
  let computed = 0;

  function makeCell() {
    let source = "0";
    let compute = () => 0;
    let cached = 0;
    let stale = false;
    let inputs = [];
    let dependents = [];
    const self = {
      source: () => source,
      value() {
        if (stale) {
          cached = compute();
          stale = false;
          computed++;
        }
        return cached;
      },
      spoil() {
        if (stale) return;
        stale = true;
        for (const dependent of dependents) dependent.spoil();
      },
      watch(dependent) {
        dependents.push(dependent);
      },
      unwatch(dependent) {
        dependents = dependents.filter((other) => other !== dependent);
      },
      define(newSource) {
        for (const input of inputs) input.unwatch(self);
        inputs = [];
        source = newSource;
        compute = compile(source, (name) => {
          const input = cell(name);
          inputs.push(input);
          input.watch(self);
          return input;
        });
        self.spoil();
      },
    };
    return self;
  }

  function cell(name) {
    if (!cells.has(name)) cells.set(name, makeCell());
    return cells.get(name);
  }

  return {
    get: (name) => cell(name).value(),
    set(name, source) {
      const target = cell(name);
      const before = target.source();
      history.push(() => target.define(before));
      target.define(source);
    },
    undo() {
      history.pop()?.();
    },
    stats: () => ({ cells: cells.size, computed, history: history.length }),
  };
}

const MONTHS = 120;
const random = makeRng(1979);
const sheet = makeSheet();

function fillMonth(row) {
  const above = row - 1;
  sheet.set(`A${row}`, String(random.between(80, 400)));
  sheet.set(`B${row}`, String(random.between(20, 35)));
  sheet.set(`C${row}`, `A${row} * B${row}`);
  sheet.set(`D${row}`, `Z1 + A${row} * Z2 + IF(A${row} > 300, 450, 0)`);
  sheet.set(`E${row}`, `C${row} - D${row}`);
  sheet.set(`F${row}`, `FLOOR(MAX(E${row}, 0) * Z3 / 100)`);
  sheet.set(`G${row}`, `G${above} + E${row} - F${row} + FLOOR(G${above} * Z4 / 1200)`);
  sheet.set(`H${row}`, `AVERAGE(E${Math.max(1, row - 5)}:E${row})`);
}

function fillYear(year) {
  const first = year * 12 - 11;
  const last = year * 12;
  sheet.set(`J${year}`, `SUM(C${first}:C${last})`);
  sheet.set(`K${year}`, `SUM(E${first}:E${last}) - SUM(F${first}:F${last})`);
  sheet.set(`L${year}`, `100 * K${year} / J${year}`);
}

function makeGauge(label, name, source) {
  let last = null;
  let lowest = Infinity;
  let highest = -Infinity;
  let changes = 0;
  sheet.set(name, source);
  return {
    refresh() {
      const value = sheet.get(name);
      if (value === last) return;
      last = value;
      lowest = Math.min(lowest, value);
      highest = Math.max(highest, value);
      changes++;
    },
    report: () => `${label}: ${Math.floor(last)}, from ${Math.floor(lowest)} to ${Math.floor(highest)} in ${changes} changes`,
  };
}

function edit() {
  const roll = random.below(100);
  const row = random.between(1, MONTHS);
  if (roll < 50) sheet.set(`A${row}`, String(random.between(80, 400)));
  else if (roll < 75) sheet.set(`B${row}`, String(random.between(20, 35)));
  else if (roll < 88) sheet.set(`C${row}`, `A${row} * (B${row} - IF(A${row} > ${random.between(150, 350)}, 2, 0))`);
  else if (roll < 91) sheet.set("Z2", String(random.between(9, 16)));
  else if (roll < 93) sheet.set("Z3", String(random.between(15, 30)));
  else {
    sheet.set(`A${row}`, "0");
    for (const gauge of dashboard) gauge.refresh();
    sheet.undo();
  }
}

["1800", "12", "21", "3"].forEach((value, i) => sheet.set(`Z${i + 1}`, value));
sheet.set("G0", "25000");
for (let row = 1; row <= MONTHS; row++) fillMonth(row);
for (let year = 1; year <= MONTHS / 12; year++) fillYear(year);

const dashboard = [
  makeGauge("closing cash", "M1", `G${MONTHS}`),
  makeGauge("lowest cash", "M2", `MIN(G1:G${MONTHS})`),
  makeGauge("best half year", "M3", `MAX(H1:H${MONTHS})`),
  makeGauge("mean margin", "M4", "AVERAGE(L1:L10)"),
  makeGauge("sales", "M5", "SUM(J1:J10)"),
];

const edits = Number(process.argv[2]);
for (let done = 0; done < edits; done++) {
  edit();
  for (const gauge of dashboard) gauge.refresh();
}

for (const gauge of dashboard) console.log(gauge.report());
const stats = sheet.stats();
console.log(`${stats.cells} cells, ${stats.computed} computations, ${stats.history} steps to undo`);
