let state = 31;
const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
const AXES = ["x", "y", "z"];
const point = () => ({ x: uniform(), y: uniform(), z: uniform() });
const squared = (a, b) => (a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2;

function build(points, depth) {
  if (points.length === 0) return null;
  const axis = AXES[depth % 3], sorted = points.toSorted((a, b) => a[axis] - b[axis]), middle = points.length >> 1;
  return { axis, point: sorted[middle], low: build(sorted.slice(0, middle), depth + 1), high: build(sorted.slice(middle + 1), depth + 1) };
}

function nearest(tree, target) {
  let best = 9;
  function visit(node) {
    if (node === null) return;
    const gap = target[node.axis] - node.point[node.axis];
    best = Math.min(best, squared(node.point, target));
    visit(gap < 0 ? node.low : node.high);
    if (gap * gap < best) visit(gap < 0 ? node.high : node.low);
  }
  visit(tree);
  return best;
}

const tree = build(Array.from({ length: 20000 }, point), 0), size = Number(process.argv[2]);
let total = 0;
for (let i = 0; i < size; i++) total += nearest(tree, point());
console.log(String(Math.floor(total * 1000)));
