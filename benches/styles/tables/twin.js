const size = Number(process.argv[2]);
let state = 3;
const below = (n) => (state = (state * 48271) % 2147483647) % n;

function table(cell) {
  const rows = [];
  for (let i = 0; i < size; i++) {
    const row = [];
    for (let j = 0; j < size; j++) row.push(cell(i, j));
    rows.push(row);
  }
  return rows;
}

function product(a, b) {
  return table((i, j) => {
    let sum = 0;
    for (let k = 0; k < size; k++) sum += a[i][k] * b[k][j];
    return sum;
  });
}

function shorten(distance) {
  for (let k = 0; k < size; k++) for (let i = 0; i < size; i++) for (let j = 0; j < size; j++) {
    if (distance[i][k] + distance[k][j] < distance[i][j]) distance[i][j] = distance[i][k] + distance[k][j];
  }
  return distance;
}

function pack(items, room) {
  const best = new Array(room + 1).fill(0);
  for (const item of items) {
    for (let left = room; left >= item.weight; left--) best[left] = Math.max(best[left], best[left - item.weight] + item.value);
  }
  return best[room];
}

const a = table((i, j) => (i - j) / size), b = table((i, j) => (i + 2 * j) / size);
console.log(String(Math.floor(product(product(a, b), a)[Math.floor(size / 2)][Math.floor(size / 3)])));
console.log(String(shorten(table(() => 1 + below(1000)))[1].reduce((sum, cell) => sum + cell)));
console.log(String(pack(Array.from({ length: size }, () => ({ weight: 1 + below(900), value: below(500) })), size * 400)));
