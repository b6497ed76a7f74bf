function range(from, to) {
  let at = from;
  return { next: () => (at < to ? { value: at++, done: false } : { done: true }) };
}

const map = (source, f) => ({
  next() {
    const item = source.next();
    return item.done ? item : { value: f(item.value), done: false };
  },
});

const keep = (source, test) => ({
  next() {
    let item = source.next();
    while (!item.done && !test(item.value)) item = source.next();
    return item;
  },
});

const zip = (a, b) => ({
  next() {
    const left = a.next(), right = b.next();
    return left.done || right.done ? { done: true } : { value: [left.value, right.value], done: false };
  },
});

function fold(source, f, start) {
  let sum = start;
  for (let item = source.next(); !item.done; item = source.next()) sum = f(sum, item.value);
  return sum;
}

const size = Number(process.argv[2]);
const oddSquares = map(keep(range(0, size), (n) => n % 2 === 1), (n) => (n * n) % 1009);
const pairs = zip(oddSquares, keep(map(range(0, size), (n) => n * 3), (n) => n % 5 !== 0));
console.log(String(fold(map(pairs, (pair) => pair[0] + pair[1]), (sum, n) => (sum + n) % 1000003, 0)));
