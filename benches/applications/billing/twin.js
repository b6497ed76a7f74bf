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

const TYPES = {
  text: (value) => typeof value === "string",
  integer: Number.isInteger,
  logical: (value) => typeof value === "boolean",
  array: Array.isArray,
  record: (value) => typeof value === "object" && !Array.isArray(value),
};

function check(value, schema, path, problems) {
  if (value == null) {
    if (!schema.optional) problems.push(`${path} is missing`);
    return;
  }
  if (!TYPES[schema.type](value)) {
    problems.push(`${path} is not of type ${schema.type}`);
    return;
  }
  if (schema.least !== undefined && value < schema.least) problems.push(`${path} is below ${schema.least}`);
  if (schema.choices && !schema.choices.includes(value)) problems.push(`${path} is unknown`);
  if (schema.items) for (const item of value) check(item, schema.items, path + "[]", problems);
  if (schema.fields) for (const key of Object.keys(schema.fields)) check(value[key], schema.fields[key], `${path}.${key}`, problems);
}

function findProblems(value, schema, name) {
  const problems = [];
  check(value, schema, name, problems);
  return problems;
}

const random = makeRng(808);
const CATEGORIES = ["books", "food", "garden", "tools", "toys"];
const COUNTRIES = ["DE", "FR", "GB", "IE", "NL", "US"];
const NAMES = ["Ada", "Bram", "Chloe", "Dara", "Emil", "Femke", "Gus", "Hana"];

function makeLine() {
  const product = random.below(300);
  return {
    sku: `P-${1000 + product}`,
    category: CATEGORIES[product % 5],
    cents: 199 + ((product * 37) % 4000),
    quantity: random.chance(0.005) ? 0 : random.between(1, 6),
  };
}

function makeMessage(id) {
  const customer = random.below(500);
  const order = {
    id,
    customer: { name: `${NAMES[customer % 8]} ${customer}`, country: COUNTRIES[customer % 6], member: customer % 7 === 0 },
    lines: Array.from({ length: random.between(1, 6) }, makeLine),
  };
  if (random.chance(0.25)) order.coupon = random.pick(["SPRING", "BULK", "FIVER"]);
  if (random.chance(0.1)) order.gift = { note: `For "${random.pick(NAMES)}",\nwith love`, wrapped: random.chance(0.5) };
  if (random.chance(0.01)) order.customer.country = "XX";
  if (random.chance(0.01)) order.id = String(id);
  if (random.chance(0.005)) delete order.lines;
  return JSON.stringify(order);
}

const RULES = JSON.parse(`{
  "countries": {
    "DE": {"tax": 19, "reduced": {"books": 7, "food": 7}, "postage": 490},
    "FR": {"tax": 20, "reduced": {"books": 5, "food": 5}, "postage": 590},
    "GB": {"tax": 20, "reduced": {"books": 0, "food": 0}, "postage": 850},
    "IE": {"tax": 23, "reduced": {"books": 0}, "postage": 790},
    "NL": {"tax": 21, "reduced": {"books": 9, "food": 9}, "postage": 390},
    "US": {"tax": 0, "reduced": {}, "postage": 1900}
  },
  "coupons": {
    "SPRING": {"percent": 15, "category": "garden"},
    "BULK": {"percent": 10, "quantity": 4},
    "FIVER": {"percent": 5}
  },
  "free_postage_from": 15000,
  "wrapping": 250
}`);

const LINE = {
  type: "record",
  fields: { category: { type: "text" }, cents: { type: "integer", least: 1 }, quantity: { type: "integer", least: 1 }, sku: { type: "text" } },
};

const ORDER = {
  type: "record",
  fields: {
    coupon: { type: "text", optional: true, choices: Object.keys(RULES.coupons) },
    customer: {
      type: "record",
      fields: { country: { type: "text", choices: Object.keys(RULES.countries) }, member: { type: "logical" }, name: { type: "text" } },
    },
    gift: { type: "record", optional: true, fields: { note: { type: "text" }, wrapped: { type: "logical" } } },
    id: { type: "integer" },
    lines: { type: "array", items: LINE },
  },
};

const total = (list, field) => list.reduce((sum, item) => sum + item[field], 0);
const percentOf = (cents, percent) => Math.round((cents * percent) / 100);
const money = (cents) => `${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`;

function discountFor(order, line) {
  const coupon = order.coupon && RULES.coupons[order.coupon];
  const loyalty = order.customer.member ? 3 : 0;
  if (!coupon) return loyalty;
  if (coupon.category && coupon.category !== line.category) return loyalty;
  if (line.quantity < (coupon.quantity ?? 1)) return loyalty;
  return loyalty + coupon.percent;
}

function price(order) {
  const country = RULES.countries[order.customer.country];
  const lines = order.lines.map((line) => {
    const gross = line.cents * line.quantity;
    const net = gross - percentOf(gross, discountFor(order, line));
    return { ...line, net, tax: percentOf(net, country.reduced[line.category] ?? country.tax) };
  });
  const net = total(lines, "net");
  const tax = total(lines, "tax");
  const extras = (net >= RULES.free_postage_from ? 0 : country.postage) + (order.gift?.wrapped ? RULES.wrapping : 0);
  return { number: `INV-${order.id}`, to: order.customer, lines, net, tax, due: money(net + tax + extras), note: order.gift?.note };
}

const rejections = new Map();
const byCountry = new Map();
const byCategory = new Map();
const byCustomer = new Map();
let written = 0;
let lastInvoice = "";

function add(sums, key, amount) {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}

const stock = new Map();
let restocks = 0;
let lastRestock = "";

function pickGoods(invoice) {
  const wanted = [];
  for (const line of invoice.lines) {
    let left = (stock.get(line.sku) ?? 20) - line.quantity;
    if (left < 10) {
      wanted.push({ quantity: 60 - left, sku: line.sku });
      left = 60;
    }
    stock.set(line.sku, left);
  }
  if (wanted.length === 0) return;
  restocks++;
  lastRestock = JSON.stringify({ after: invoice.number, wanted });
}

function handle(message) {
  const order = JSON.parse(message);
  const problems = findProblems(order, ORDER, "order");
  if (problems.length > 0) {
    for (const problem of problems) add(rejections, problem, 1);
    return;
  }
  const invoice = price(order);
  pickGoods(invoice);
  add(byCountry, invoice.to.country, invoice.tax);
  add(byCustomer, invoice.to.name, invoice.net);
  for (const line of invoice.lines) add(byCategory, line.category, line.net);
  lastInvoice = JSON.stringify(invoice);
  written += lastInvoice.length;
}

const orders = Number(process.argv[2]);
for (let id = 1; id <= orders; id++) handle(makeMessage(id));

const keys = (map) => [...map.keys()].sort();
for (const problem of keys(rejections)) console.log(`rejected ${rejections.get(problem)}: ${problem}`);
for (const country of keys(byCountry)) console.log(`tax for ${country}: ${money(byCountry.get(country))}`);
for (const category of keys(byCategory)) console.log(`sales of ${category}: ${money(byCategory.get(category))}`);
const best = keys(byCustomer).sort((a, b) => byCustomer.get(b) - byCustomer.get(a));
for (const name of best.slice(0, 5)) console.log(`${name} spent ${money(byCustomer.get(name))}`);
console.log(`${written} characters of invoices; the last is for ${JSON.parse(lastInvoice).due}`);
console.log(`${restocks} orders to the supplier; the last is ${lastRestock}`);
