let state = 37;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const NODES = 20000;

function explore(links, start, depths) {
  const queue = [start];
  let head = 0, total = 0;
  depths.set(start, 0);
  while (head < queue.length) {
    const node = queue[head++];
    total += depths.get(node);
    for (const next of links.get(node) ?? []) {
      if (depths.has(next)) continue;
      depths.set(next, depths.get(node) + 1);
      queue.push(next);
    }
  }
  return total;
}

function survey() {
  const links = new Map(), depths = new Map();
  const link = (from, to) => {
    if (!links.has(from)) links.set(from, []);
    links.get(from).push(to);
  };
  for (let i = 0; i < NODES * 1.5; i++) {
    const a = below(NODES) * 7, b = below(NODES) * 7;
    link(a, b);
    link(b, a);
  }
  let sum = 0;
  for (let i = 0; i < NODES; i++) if (!depths.has(i * 7)) sum += 1 + explore(links, i * 7, depths);
  return sum;
}

console.log(String(Array.from({ length: Number(process.argv[2]) }, survey).reduce((all, sum) => (all * 31 + sum) % 1000003, 0)));
