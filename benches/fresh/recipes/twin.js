// A caterer's weeks: scale recipes for each party, keep the pantry, and write the shopping lists.
const book = JSON.parse(`{
  "goods": {
    "flour": {"aisle": "baking", "pack": "8 cup", "cents": 249, "allergen": "gluten"},
    "sugar": {"aisle": "baking", "pack": "4 cup", "cents": 199},
    "salt": {"aisle": "baking"},
    "water": {"aisle": "tap"},
    "butter": {"aisle": "dairy", "pack": "1 lb", "cents": 459, "allergen": "milk", "instead": "oil spread"},
    "oil spread": {"aisle": "dairy", "pack": "12 oz", "cents": 329},
    "milk": {"aisle": "dairy", "pack": "2 quart", "cents": 219, "allergen": "milk", "instead": "oat drink"},
    "oat drink": {"aisle": "dairy", "pack": "1 quart", "cents": 279},
    "cheese": {"aisle": "dairy", "pack": "8 oz", "cents": 389, "allergen": "milk"},
    "egg": {"aisle": "dairy", "pack": "12", "cents": 339, "allergen": "egg"},
    "onion": {"aisle": "produce", "pack": "6", "cents": 229},
    "tomato": {"aisle": "produce", "pack": "2 lb", "cents": 349},
    "apple": {"aisle": "produce", "pack": "8", "cents": 499},
    "basil": {"aisle": "produce", "pack": "1 cup", "cents": 179},
    "rice": {"aisle": "dry", "pack": "5 cup", "cents": 319},
    "lentils": {"aisle": "dry", "pack": "1 lb", "cents": 189},
    "pasta": {"aisle": "dry", "pack": "1 lb", "cents": 149, "allergen": "gluten", "instead": "lentils"},
    "olive oil": {"aisle": "dry", "pack": "3 cup", "cents": 899}
  },
  "recipes": {
    "pastry": {"serves": 8, "base": true, "needs": ["2 1/2 cup flour", "1/2 lb butter, cold", "1/4 cup water", "salt"]},
    "red sauce": {"serves": 6, "base": true,
      "needs": ["1 3/4 lb tomato, peeled", "1 onion, diced", "3 tbsp olive oil", "1/4 cup basil, optional"]},
    "white sauce": {"serves": 4, "base": true, "needs": ["2 oz butter", "1/3 cup flour", "2 1/4 cup milk, warm"]},
    "apple pie": {"serves": 8, "minutes": 90, "with": ["pastry"], "needs": ["7 apple, sliced", "2/3 cup sugar", "1 egg"]},
    "lasagne": {"serves": 6, "minutes": 80, "with": ["red sauce", "white sauce"],
      "needs": ["3/4 lb pasta", "5 oz cheese, optional"]},
    "quiche": {"serves": 6, "minutes": 60, "with": ["pastry"],
      "needs": ["4 egg", "1 1/4 cup milk", "1/2 onion", "3 oz cheese, grated"]},
    "dal": {"serves": 4, "minutes": 40,
      "needs": ["10 oz lentils", "1 1/2 onion", "1 quart water", "1 1/2 cup rice", "3/4 tsp salt"]},
    "pancakes": {"serves": 3, "needs": ["1 1/3 cup flour", "2 egg", "1 cup milk", "1 1/2 tbsp sugar", "1 oz butter"]},
    "spaghetti": {"serves": 4, "minutes": 25, "with": ["red sauce"], "needs": ["14 oz pasta", "salt, to taste"]},
    "rice pudding": {"serves": 5, "minutes": 50, "needs": ["3/4 cup rice", "1 quart milk", "5 tbsp sugar"]},
    "salad": {"serves": 2, "needs": ["3/4 lb tomato", "1/4 onion", "4 tsp olive oil", "2 tbsp basil, torn"]}
  }
}
`);

const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));

class Ratio {
  constructor(top, bottom = 1) {
    const common = gcd(top, bottom);
    this.top = top / common;
    this.bottom = bottom / common;
  }
  static parse(source) {
    return source
      .split(" ")
      .map((word) => new Ratio(...word.split("/").map(Number)))
      .reduce((a, b) => a.add(b));
  }
  add(b) {
    return new Ratio(this.top * b.bottom + b.top * this.bottom, this.bottom * b.bottom);
  }
  subtract(b) {
    return new Ratio(this.top * b.bottom - b.top * this.bottom, this.bottom * b.bottom);
  }
  multiply(b) {
    return new Ratio(this.top * b.top, this.bottom * b.bottom);
  }
  divide(b) {
    return new Ratio(this.top * b.bottom, this.bottom * b.top);
  }
  less(b) {
    return this.top * b.bottom < b.top * this.bottom;
  }
  get value() {
    return this.top / this.bottom;
  }
  toString() {
    const units = Math.floor(this.top / this.bottom);
    const rest = this.top % this.bottom;
    if (rest === 0) return String(units);
    return units === 0 ? `${rest}/${this.bottom}` : `${units} ${rest}/${this.bottom}`;
  }
}

const ZERO = new Ratio(0);
const UNITS = {
  tsp: { kind: "volume", size: 1 },
  tbsp: { kind: "volume", size: 3 },
  cup: { kind: "volume", size: 48 },
  quart: { kind: "volume", size: 192 },
  oz: { kind: "weight", size: 1 },
  lb: { kind: "weight", size: 16 },
};
const LADDERS = { volume: ["quart", "cup", "tbsp", "tsp"], weight: ["lb", "oz"] };
const ALLERGENS = ["milk", "gluten", "egg"];
const LINE = /^(?:(\d+(?: \d+\/\d+|\/\d+)?) ?)?(?:(tsp|tbsp|cup|quart|oz|lb)\b ?)?([a-z ]*)(?:, (.+))?$/;

let seed = 77;
function roll(n) {
  seed = (seed * 16807) % 2147483647;
  return seed % n;
}

function parseLine(line) {
  const found = line.match(LINE);
  const unit = UNITS[found[2]];
  const item = { name: found[3], kind: unit?.kind ?? "count", note: found[4] };
  if (found[1]) item.amount = Ratio.parse(found[1]).multiply(new Ratio(unit?.size ?? 1));
  return item;
}

function describe(amount, kind) {
  const ladder = LADDERS[kind];
  if (!ladder) return String(Math.ceil(amount.value));
  const unit = ladder.find((unit) => !amount.less(new Ratio(UNITS[unit].size))) ?? ladder.at(-1);
  const eighths = Math.ceil(amount.divide(new Ratio(UNITS[unit].size, 8)).value);
  return `${new Ratio(eighths, 8)} ${unit}`;
}

function dollars(cents) {
  return `$${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, "0")}`;
}

const parsed = Object.fromEntries(
  Object.entries(book.recipes).map(([name, recipe]) => [name, recipe.needs.map(parseLine)]),
);
const dishes = Object.keys(book.recipes)
  .filter((name) => !book.recipes[name].base)
  .sort();

function ingredients(name, party) {
  const recipe = book.recipes[name];
  const factor = new Ratio(party.guests, recipe.serves);
  let items = [];
  let safe = true;
  for (const item of parsed[name]) {
    if (!item.amount) continue;
    const scaled = { ...item, amount: item.amount.multiply(factor) };
    const good = book.goods[item.name];
    if (party.avoid && good.allergen === party.avoid) {
      if (item.note === "optional") continue;
      if (!good.instead) safe = false;
      else scaled.name = good.instead;
    }
    if (party.thrifty && item.note === "optional") continue;
    items.push(scaled);
  }
  for (const part of recipe.with ?? []) {
    const more = ingredients(part, party);
    if (!more) safe = false;
    else items = items.concat(more);
  }
  return safe ? items : null;
}

function makeParty() {
  const party = { guests: 2 + roll(40), courses: 1 + roll(3) };
  if (roll(4) === 0) party.avoid = ALLERGENS[roll(3)];
  if (roll(5) === 0) party.thrifty = true;
  if (roll(3) === 0) party.minutes = 30 + 10 * roll(5);
  return party;
}

const served = {};
let refused = 0;

function plan(party, needs) {
  let chosen = 0;
  for (let tries = 0; tries < 10 && chosen < party.courses; tries++) {
    const dish = dishes[roll(dishes.length)];
    if (party.minutes && (book.recipes[dish].minutes ?? 15) > party.minutes) continue;
    const items = ingredients(dish, party);
    if (!items) {
      refused++;
      continue;
    }
    chosen++;
    served[dish] = (served[dish] ?? 0) + party.guests;
    for (const item of items) {
      const need = needs.get(item.name);
      if (!need) needs.set(item.name, { amount: item.amount, kind: item.kind });
      else need.amount = need.amount.add(item.amount);
    }
  }
}

const pantry = {};

function shop(needs) {
  const list = [];
  for (const name of [...needs.keys()].sort()) {
    const good = book.goods[name];
    if (!good.pack) continue;
    const need = needs.get(name);
    let stock = pantry[name] ?? ZERO;
    if (stock.less(need.amount)) {
      const pack = parseLine(good.pack).amount;
      const packs = Math.ceil(need.amount.subtract(stock).divide(pack).value);
      stock = stock.add(pack.multiply(new Ratio(packs)));
      list.push({
        name,
        packs,
        aisle: good.aisle,
        cents: packs * good.cents,
        wanted: describe(need.amount, need.kind),
      });
    }
    pantry[name] = stock.subtract(need.amount);
  }
  return list.sort((a, b) => (a.aisle < b.aisle ? -1 : a.aisle > b.aisle ? 1 : 0));
}

function render(list) {
  const lines = [];
  let aisle = null;
  for (const entry of list) {
    if (entry.aisle !== aisle) lines.push(entry.aisle.toUpperCase());
    aisle = entry.aisle;
    lines.push(`  ${entry.packs} x ${entry.name} (for ${entry.wanted}) ${dollars(entry.cents)}`);
  }
  return lines.join("\n");
}

const weeks = Number(process.argv[2] ?? 10);
const spent = {};
let paper = 0;

function runWeek(week) {
  const needs = new Map();
  for (const party of Array.from({ length: 3 + roll(8) }, makeParty)) plan(party, needs);
  const list = shop(needs);
  const page = render(list);
  for (const entry of list) spent[entry.aisle] = (spent[entry.aisle] ?? 0) + entry.cents;
  paper += page.length;
  if (week === weeks) console.log(page);
}

for (let week = 1; week <= weeks; week++) runWeek(week);

console.log(`${weeks} weeks, ${refused} dishes refused, ${paper} characters of lists`);
for (const aisle of Object.keys(spent).sort()) console.log(aisle, dollars(spent[aisle]));
for (const dish of Object.keys(served)
  .sort()
  .sort((a, b) => served[b] - served[a])) {
  console.log(`${dish}: ${served[dish]} plates`);
}
console.log(
  "left over:",
  Object.keys(pantry)
    .sort()
    .map((name) => `${name} ${pantry[name]}`)
    .join(", "),
);
