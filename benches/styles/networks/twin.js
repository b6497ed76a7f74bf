const NODES = 20000;
let state = 13;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const edges = Array.from({ length: 5 * NODES }, () => [below(NODES), below(NODES), below(1000)]);
const outgoing = Array.from({ length: NODES }, () => []);
for (const edge of edges) outgoing[edge[0]].push(edge[1]);

function spanningWeight(limit) {
  const parent = [];
  for (let i = 0; i < NODES; i++) parent.push(i);
  function root(node) {
    if (parent[node] !== node) parent[node] = root(parent[node]);
    return parent[node];
  }
  return edges.filter((edge) => edge[2] < limit).reduce((weight, edge) => {
    const a = root(edge[0]), b = root(edge[1]);
    if (a === b) return weight;
    parent[Math.max(a, b)] = Math.min(a, b);
    return weight + edge[2];
  }, 0);
}

function ranks(steps) {
  let rank = new Array(NODES).fill(1);
  for (let step = 0; step < steps; step++) {
    const next = new Array(NODES).fill(0.15);
    for (let from = 0; from < NODES; from++) {
      const targets = outgoing[from];
      for (const to of targets) next[to] += (0.85 * rank[from]) / targets.length;
    }
    rank = next;
  }
  return rank;
}

function reachable(start) {
  const seen = new Array(NODES).fill(false), stack = [start];
  let count = 0;
  while (stack.length > 0) {
    const node = stack.pop();
    if (seen[node]) continue;
    seen[node] = true;
    count++;
    for (const to of outgoing[node]) stack.push(to);
  }
  return count;
}

const size = Number(process.argv[2]);
let total = 0;
for (let round = 0; round < size; round++) {
  total += spanningWeight(400 + round) + Math.floor(1000 * ranks(12)[round]) + reachable(round);
}
console.log(String(total));
