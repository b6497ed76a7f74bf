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

class List {
  head = null;
  tail = null;
  isEmpty() { return this.head === null; }
  first() { return this.head.value; }
  append(value) {
    const link = { value, previous: this.tail, next: null };
    if (this.tail) this.tail.next = link;
    else this.head = link;
    this.tail = link;
    return link;
  }
  remove(link) {
    if (link.previous) link.previous.next = link.next;
    else this.head = link.next;
    if (link.next) link.next.previous = link.previous;
    else this.tail = link.previous;
  }
  each(visit) {
    for (let link = this.head; link; link = link.next) visit(link.value);
  }
}

const priorities = makeRng(99);

function insert(node, fresh) {
  if (node === null) return fresh;
  let top;
  if (fresh.key < node.key) {
    node.left = insert(node.left, fresh);
    if (node.left.priority <= node.priority) return node;
    top = node.left;
    node.left = top.right;
    top.right = node;
  } else {
    node.right = insert(node.right, fresh);
    if (node.right.priority <= node.priority) return node;
    top = node.right;
    node.right = top.left;
    top.left = node;
  }
  return top;
}

function join(low, high) {
  if (low === null) return high;
  if (high === null) return low;
  if (low.priority > high.priority) {
    low.right = join(low.right, high);
    return low;
  }
  high.left = join(low, high.left);
  return high;
}

function without(node, key) {
  if (key === node.key) return join(node.left, node.right);
  if (key < node.key) node.left = without(node.left, key);
  else node.right = without(node.right, key);
  return node;
}

function walk(node, visit) {
  if (node === null) return;
  walk(node.left, visit);
  visit(node.value);
  walk(node.right, visit);
}

class Sorted {
  root = null;
  get(key) {
    let node = this.root;
    while (node && node.key !== key) node = key < node.key ? node.left : node.right;
    return node?.value;
  }
  least() {
    let node = this.root;
    while (node?.left) node = node.left;
    return node?.value;
  }
  add(key, value) { this.root = insert(this.root, { key, value, priority: priorities.next(), left: null, right: null }); }
  remove(key) { this.root = without(this.root, key); }
  each(visit) { walk(this.root, visit); }
}

class Side {
  levels = new Sorted();
  best() { return this.levels.least(); }
  rest(order) {
    const key = this.rank(order.price);
    let level = this.levels.get(key);
    if (!level) {
      level = { price: order.price, orders: new List() };
      this.levels.add(key, level);
    }
    order.level = level;
    order.link = level.orders.append(order);
  }
  remove(order) {
    const orders = order.level.orders;
    orders.remove(order.link);
    order.link = null;
    if (orders.isEmpty()) this.levels.remove(this.rank(order.price));
  }
  depth() {
    let shares = 0;
    this.levels.each((level) => level.orders.each((order) => (shares += order.shares)));
    return shares;
  }
}

class Bids extends Side {
  rank(price) { return -price; }
}

class Asks extends Side {
  rank(price) { return price; }
}

class Order {
  constructor(owner, buying, shares, price = 0) {
    this.owner = owner;
    this.buying = buying;
    this.shares = shares;
    this.price = price;
    this.level = null;
    this.link = null;
  }
  get rests() { return false; }
  accepts(price) { return this.buying ? price <= this.price : price >= this.price; }
}

class Limit extends Order {
  get rests() { return true; }
}

class Immediate extends Order {}

class Market extends Order {
  accepts() { return true; }
}

class Book {
  constructor(symbol, price) {
    this.symbol = symbol;
    this.bids = new Bids();
    this.asks = new Asks();
    this.worth = this.last = this.high = this.low = this.average = price;
    this.volume = 0;
    this.trades = 0;
  }
  sideOf(order) { return order.buying ? this.bids : this.asks; }
  submit(order) {
    const other = order.buying ? this.asks : this.bids;
    while (order.shares > 0) {
      const level = other.best();
      if (!level || !order.accepts(level.price)) break;
      const resting = level.orders.first();
      this.trade(order, resting);
      if (resting.shares === 0) other.remove(resting);
    }
    if (order.shares > 0 && order.rests) this.sideOf(order).rest(order);
    return order;
  }
  trade(taker, maker) {
    const shares = Math.min(taker.shares, maker.shares);
    const bought = taker.buying ? shares : -shares;
    taker.shares -= shares;
    maker.shares -= shares;
    taker.owner.settle(this.symbol, bought, maker.price);
    maker.owner.settle(this.symbol, -bought, maker.price);
    this.last = maker.price;
    this.high = Math.max(this.high, maker.price);
    this.low = Math.min(this.low, maker.price);
    this.average += (maker.price - this.average) / 50;
    this.volume += shares;
    this.trades++;
  }
  cancel(order) {
    if (order.link) this.sideOf(order).remove(order);
  }
}

const random = makeRng(404);
const LISTINGS = [["ALDR", 4200], ["BRCH", 12950], ["CEDR", 2875], ["ELMS", 30100], ["FIRS", 6640], ["OAKS", 9010]];
const market = LISTINGS.map(([symbol, price]) => new Book(symbol, price));

class Trader {
  mostOpen = 12;
  cash = 0;
  fills = 0;
  holdings = new Map();
  open = [];
  constructor(id) { this.id = id; }
  settle(symbol, shares, price) {
    this.holdings.set(symbol, (this.holdings.get(symbol) ?? 0) + shares);
    this.cash -= shares * price;
    this.fills++;
  }
  place(book, order) {
    book.submit(order);
    if (order.link) this.open.push({ book, order });
    if (this.open.length > this.mostOpen) this.withdraw();
  }
  withdraw() {
    for (const { book, order } of this.open.slice(0, this.open.length >> 1)) book.cancel(order);
    this.open = this.open.filter((entry) => entry.order.link !== null);
  }
  wealth() { return market.reduce((sum, book) => sum + (this.holdings.get(book.symbol) ?? 0) * book.last, this.cash); }
}

class Maker extends Trader {
  kind = "maker";
  mostOpen = 24;
  act(book) {
    const lean = Math.max(-5, Math.min(5, Math.floor((this.holdings.get(book.symbol) ?? 0) / 500)));
    const spread = random.between(2, 9);
    this.place(book, new Limit(this, true, 200, book.last - lean - spread));
    this.place(book, new Limit(this, false, 200, book.last - lean + spread));
  }
}

class Saver extends Trader {
  kind = "saver";
  act(book) {
    const buying = random.chance(0.5);
    const shares = 10 * random.between(1, 30);
    if (random.chance(0.3)) this.place(book, new Market(this, buying, shares));
    else this.place(book, new Limit(this, buying, shares, book.last + random.between(-25, 25)));
  }
}

class Chaser extends Trader {
  kind = "chaser";
  act(book) {
    const trend = book.last - book.average;
    if (Math.abs(trend) < 4) return;
    this.place(book, new Immediate(this, trend > 0, 100, book.last + 3 * Math.sign(trend)));
  }
}

class Analyst extends Trader {
  kind = "analyst";
  act(book) {
    const estimate = book.worth + random.between(-30, 30);
    if (Math.abs(estimate - book.last) < 10) return;
    this.place(book, new Limit(this, estimate > book.last, 300, Math.floor((estimate + book.last) / 2)));
  }
}

const KINDS = [Maker, Saver, Saver, Saver, Chaser, Analyst];
const traders = Array.from({ length: 120 }, (_, id) => new KINDS[id % KINDS.length](id));

function takeTurn() {
  const book = random.pick(market);
  const trader = random.pick(traders);
  if (random.chance(0.05)) book.worth = Math.max(500, book.worth + random.between(-6, 6));
  trader.act(book);
}

const turns = Number(process.argv[2]);
for (let turn = 0; turn < turns; turn++) takeTurn();

for (const book of market) {
  console.log(`${book.symbol} last ${book.last} range ${book.low}-${book.high}, ${book.volume} shares in ${book.trades} trades`);
  console.log(`  resting: ${book.bids.depth()} bid, ${book.asks.depth()} asked`);
}

const profits = {};
for (const trader of traders) profits[trader.kind] = (profits[trader.kind] ?? 0) + trader.wealth();
for (const kind of Object.keys(profits).sort()) console.log(`${kind}: ${profits[kind]}`);
for (const trader of traders.toSorted((a, b) => b.wealth() - a.wealth()).slice(0, 5)) {
  console.log(`${trader.kind} ${trader.id} made ${trader.wealth()} on ${trader.fills} fills`);
}
