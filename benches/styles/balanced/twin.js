let state = 3;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const height = (node) => (node ? node.height : 0);

class Node {
  constructor(key) {
    this.key = key;
    this.height = 1;
    this.left = null;
    this.right = null;
  }
  update() {
    this.height = 1 + Math.max(height(this.left), height(this.right));
    return this;
  }
  rotate(up, down) {
    const top = this[up];
    this[up] = top[down];
    top[down] = this.update();
    return top.update();
  }
  tilt() {
    return height(this.left) - height(this.right);
  }
  balance() {
    const tilt = this.tilt();
    if (tilt > 1) {
      if (this.left.tilt() < 0) this.left = this.left.rotate("right", "left");
      return this.rotate("left", "right");
    }
    if (tilt < -1) {
      if (this.right.tilt() > 0) this.right = this.right.rotate("left", "right");
      return this.rotate("right", "left");
    }
    return this.update();
  }
}

function insert(node, key) {
  if (!node) return new Node(key);
  if (key < node.key) node.left = insert(node.left, key);
  else if (key > node.key) node.right = insert(node.right, key);
  return node.balance();
}

function remove(node, key) {
  if (!node) return null;
  if (key < node.key) node.left = remove(node.left, key);
  else if (key > node.key) node.right = remove(node.right, key);
  else if (!node.left || !node.right) return node.left ?? node.right;
  else {
    let next = node.right;
    while (next.left) next = next.left;
    node.key = next.key;
    node.right = remove(node.right, next.key);
  }
  return node.balance();
}

function has(root, key) {
  let node = root;
  while (node && node.key !== key) node = key < node.key ? node.left : node.right;
  return node !== null;
}

let root = null, found = 0;
const size = Number(process.argv[2]);
for (let step = 0; step < size; step++) {
  root = step % 3 === 2 ? remove(root, below(5000)) : insert(root, below(5000));
  if (has(root, below(5000))) found++;
}
console.log(`${found} ${height(root)}`);
