const size = Number(process.argv[2]);

function collatz(n) {
  let steps = 0;
  for (; n !== 1; steps++) n = n % 2 === 0 ? n / 2 : 3 * n + 1;
  return steps;
}

function knapsack(items, capacity) {
  const best = new Array(capacity + 1).fill(0);
  for (const item of items) {
    for (let room = capacity; room >= item.weight; room--) best[room] = Math.max(best[room], best[room - item.weight] + item.value);
  }
  return best[capacity];
}

function memoize(compute) {
  const known = new Map();
  return (a, b) => {
    const key = a + "," + b;
    if (!known.has(key)) known.set(key, compute(a, b));
    return known.get(key);
  };
}
const paths = memoize((x, y) => (x === 0 || y === 0 ? 1 : (paths(x - 1, y) + paths(x, y - 1)) % 1000000007));

function factorialDigits(n) {
  const limbs = [1];
  let carry = 0;
  for (let k = 2; k <= n; k++) {
    for (let i = 0; i < limbs.length || carry > 0; i++) {
      carry += (i < limbs.length ? limbs[i] : 0) * k;
      limbs[i] = carry % 10000;
      carry = Math.floor(carry / 10000);
    }
  }
  return limbs.length;
}

let longest = 0;
for (let start = 1; start < size * 200; start++) longest = Math.max(longest, collatz(start));
const items = Array.from({ length: size }, (_, i) => ({ weight: 1 + ((i * 37) % 101), value: (i * 91) % 257 }));
console.log(`${longest} ${knapsack(items, size * 30)}`);
console.log(`${paths(Math.floor(size / 3), Math.floor(size / 3))} ${factorialDigits(size * 5)}`);
