let seed = 42;
const random = () => (seed = (seed * 1103515245 + 12345) % 2147483648) / 2147483648;

function mergeSort(items, compare) {
  if (items.length < 2) return items;
  const half = items.length >> 1, merged = [];
  const left = mergeSort(items.slice(0, half), compare), right = mergeSort(items.slice(half), compare);
  let i = 0, j = 0;
  while (i < left.length && j < right.length) merged.push(compare(left[i], right[j]) <= 0 ? left[i++] : right[j++]);
  while (i < left.length) merged.push(left[i++]);
  while (j < right.length) merged.push(right[j++]);
  return merged;
}

function quicksort(items, low, high) {
  if (low >= high) return;
  const pivot = items[(low + high) >> 1];
  let i = low, j = high;
  while (i <= j) {
    while (items[i] < pivot) i++;
    while (items[j] > pivot) j--;
    if (i <= j) { const held = items[i]; items[i++] = items[j]; items[j--] = held; }
  }
  quicksort(items, low, j);
  quicksort(items, i, high);
}

const height = (tree) => (tree ? tree.height : 0);
const node = (left, key, right) => ({ left, key, right, height: Math.max(height(left), height(right)) + 1 });

function balanced(left, key, right) {
  if (height(left) > height(right) + 1) {
    if (height(left.left) >= height(left.right)) return node(left.left, left.key, node(left.right, key, right));
    return node(node(left.left, left.key, left.right.left), left.right.key, node(left.right.right, key, right));
  }
  if (height(right) > height(left) + 1) {
    if (height(right.right) >= height(right.left)) return node(node(left, key, right.left), right.key, right.right);
    return node(node(left, key, right.left.left), right.left.key, node(right.left.right, right.key, right.right));
  }
  return node(left, key, right);
}

function insert(tree, key) {
  if (!tree) return node(null, key, null);
  if (key < tree.key) return balanced(insert(tree.left, key), tree.key, tree.right);
  return key > tree.key ? balanced(tree.left, tree.key, insert(tree.right, key)) : tree;
}

const size = Number(process.argv[2]);
for (let turn = 0; turn < 4; turn++) {
  const unsorted = Array.from({ length: size }, (_, id) => ({ id, age: Math.floor(random() * 90) }));
  const people = mergeSort(unsorted, (a, b) => a.age - b.age || a.id - b.id);
  const numbers = Array.from({ length: size }, () => random() * 1000);
  const tree = numbers.reduce((tree, n) => insert(tree, Math.floor(n * 10)), node(null, 0, null));
  quicksort(numbers, 0, size - 1);
  console.log(`${people[size >> 1].id} ${Math.floor(numbers[Math.floor(size / 3)] * 1000)} ${tree.height} ${tree.key}`);
}
