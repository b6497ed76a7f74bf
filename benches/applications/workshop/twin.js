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

function gcd(a, b) {
  while (b !== 0) {
    const rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

class Ratio {
  constructor(top, bottom) {
    this.top = top;
    this.bottom = bottom;
  }
  // Zero is kept apart, so that no -0 arises.
  static of(top, bottom = 1) {
    if (top === 0) return new Ratio(0, 1);
    const common = gcd(Math.abs(top), Math.abs(bottom)) * Math.sign(bottom);
    return new Ratio(top / common, bottom / common);
  }
  add(b) {
    const common = gcd(this.bottom, b.bottom);
    return Ratio.of(this.top * (b.bottom / common) + b.top * (this.bottom / common), (this.bottom / common) * b.bottom);
  }
  negate() { return new Ratio(0 - this.top, this.bottom); }
  subtract(b) { return this.add(b.negate()); }
  multiply(b) { return Ratio.of(this.top * b.top, this.bottom * b.bottom); }
  divide(b) { return Ratio.of(this.top * b.bottom, this.bottom * b.top); }
  compare(b) { return Math.sign(this.top * b.bottom - b.top * this.bottom); }
  sign() { return Math.sign(this.top); }
  floor() { return Math.floor(this.top / this.bottom); }
  isWhole() { return this.bottom === 1; }
  toString() { return this.bottom === 1 ? String(this.top) : `${this.top}/${this.bottom}`; }
}

const ZERO = Ratio.of(0);
const ONE = Ratio.of(1);

function makeTableau({ gains, uses, limits }) {
  return {
    rows: uses.map((row, i) => [...row, ...limits.map((_, j) => (i === j ? ONE : ZERO)), limits[i]]),
    costs: [...gains.map((gain) => gain.negate()), ...limits.map(() => ZERO), ZERO],
    basis: limits.map((_, i) => gains.length + i),
  };
}

const last = (row) => row[row.length - 1];

function leavingRow(tableau, column) {
  let best = -1;
  let least = null;
  tableau.rows.forEach((row, i) => {
    if (row[column].sign() <= 0) return;
    const room = last(row).divide(row[column]);
    const order = best < 0 ? -1 : room.compare(least);
    if (order < 0 || (order === 0 && tableau.basis[i] < tableau.basis[best])) {
      best = i;
      least = room;
    }
  });
  return best;
}

function pivot(tableau, at, column) {
  const divisor = tableau.rows[at][column];
  const unit = tableau.rows[at].map((cell) => cell.divide(divisor));
  function eliminate(row) {
    const factor = row[column];
    if (factor.sign() === 0) return row;
    return row.map((cell, j) => cell.subtract(factor.multiply(unit[j])));
  }
  tableau.rows = tableau.rows.map((row, i) => (i === at ? unit : eliminate(row)));
  tableau.costs = eliminate(tableau.costs);
  tableau.basis[at] = column;
}

function solve(problem) {
  const tableau = makeTableau(problem);
  const improves = (cost) => cost.sign() < 0;
  let pivots = 0;
  let column = tableau.costs.findIndex(improves);
  while (column >= 0) {
    const row = leavingRow(tableau, column);
    if (row < 0) return null;
    pivot(tableau, row, column);
    pivots++;
    column = tableau.costs.findIndex(improves);
  }
  const amounts = problem.gains.map((_, variable) => {
    const at = tableau.basis.indexOf(variable);
    return at < 0 ? ZERO : last(tableau.rows[at]);
  });
  return { amounts, gain: last(tableau.costs), prices: tableau.costs.slice(problem.gains.length, -1), pivots };
}

const PRODUCTS = ["bench", "chair", "desk", "dresser", "shelf", "stool", "table"];
const RESOURCES = ["oak", "pine", "sawing", "joining", "varnish"];
const random = makeRng(1947);

function makeWeek() {
  return {
    gains: PRODUCTS.map(() => Ratio.of(random.between(10, 60), 2)),
    uses: RESOURCES.map(() => PRODUCTS.map(() => (random.chance(0.25) ? ZERO : Ratio.of(random.between(1, 8), 2)))),
    limits: RESOURCES.map(() => Ratio.of(random.between(20, 90))),
  };
}

const dot = (a, b) => a.map((value, i) => value.multiply(b[i])).reduce((sum, value) => sum.add(value), ZERO);

function isProven(week, plan) {
  const within = week.uses.every((uses, i) => dot(uses, plan.amounts).compare(week.limits[i]) <= 0);
  const covered = week.gains.every((gain, j) => dot(week.uses.map((uses) => uses[j]), plan.prices).compare(gain) >= 0);
  return within && covered && dot(week.limits, plan.prices).compare(plan.gain) === 0;
}

function describe(plan) {
  const parts = plan.amounts.map((amount, i) => (amount.sign() > 0 ? `${amount} ${PRODUCTS[i]}` : null));
  return `${parts.filter(Boolean).join(" + ")} gains ${plan.gain}`;
}

function wholePieces(week, plan) {
  const counts = plan.amounts.map((amount) => amount.floor());
  const exact = counts.map((count) => Ratio.of(count));
  let spare = week.limits.map((limit, i) => limit.subtract(dot(week.uses[i], exact)));
  const byGain = PRODUCTS.map((_, j) => j).sort((a, b) => week.gains[b].floor() - week.gains[a].floor());
  for (const j of byGain) {
    while (spare.every((left, i) => week.uses[i][j].compare(left) <= 0)) {
      spare = spare.map((left, i) => left.subtract(week.uses[i][j]));
      counts[j]++;
    }
  }
  return counts;
}

const made = Object.fromEntries(PRODUCTS.map((product) => [product, 0]));
const scarce = Object.fromEntries(RESOURCES.map((resource) => [resource, 0]));
const totals = { pivots: 0, proven: 0, unbounded: 0, whole: 0 };
let wholeGain = ZERO;
let best = null;

function planWeek(weekNumber) {
  const week = makeWeek();
  const plan = solve(week);
  if (plan === null) {
    totals.unbounded++;
    return;
  }
  totals.pivots += plan.pivots;
  if (isProven(week, plan)) totals.proven++;
  if (plan.amounts.every((amount) => amount.isWhole())) totals.whole++;
  if (best === null || plan.gain.compare(best.gain) > 0) best = plan;

  const finished = wholePieces(week, plan);
  wholeGain = wholeGain.add(dot(week.gains, finished.map((count) => Ratio.of(count))));
  PRODUCTS.forEach((product, i) => (made[product] += finished[i]));
  RESOURCES.forEach((resource, i) => {
    if (plan.prices[i].sign() > 0) scarce[resource]++;
  });
  if (weekNumber <= 5) console.log(`week ${weekNumber}: ${describe(plan)}`);
}

const weeks = Number(process.argv[2]);
for (let n = 1; n <= weeks; n++) planWeek(n);

console.log(`best week: ${describe(best)}`);
console.log(`${totals.proven} plans proven, ${totals.whole} in whole numbers, ${totals.unbounded} unbounded, ${totals.pivots} pivots`);
console.log(`finished pieces gain ${wholeGain}`);
for (const product of PRODUCTS) console.log(`${product}: ${made[product]} made`);
for (const resource of RESOURCES) console.log(`${resource}: scarce in ${Ratio.of(scarce[resource], weeks)} of the weeks`);
