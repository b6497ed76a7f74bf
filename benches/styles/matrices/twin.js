let state = 23;
const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
const ORDER = 200;
const make = (length, f) => Array.from({ length }, (_, i) => f(i));

const transpose = (m) => make(m[0].length, (j) => m.map((row) => row[j]));

function multiply(a, b) {
  const c = make(a.length, () => new Array(b[0].length).fill(0));
  for (let i = 0; i < a.length; i++) {
    for (let k = 0; k < b.length; k++) {
      for (let j = 0; j < b[0].length; j++) c[i][j] += a[i][k] * b[k][j];
    }
  }
  return c;
}

function solve(matrix, right) {
  const rows = matrix.map((row, i) => row.concat([right[i]])), n = rows.length;
  for (let k = 0; k < n; k++) {
    rows[k][k] += 1;
    for (let i = 0; i < n; i++) {
      if (i === k) continue;
      const factor = rows[i][k] / rows[k][k];
      for (let j = k; j <= n; j++) rows[i][j] -= factor * rows[k][j];
    }
  }
  return rows.map((row, i) => row[n] / row[i]);
}

let total = 0;
for (let round = 0; round < Number(process.argv[2]); round++) {
  const m = make(ORDER, () => make(ORDER, () => uniform() - 0.5));
  total += solve(multiply(m, transpose(m)), make(ORDER, uniform)).reduce((sum, x) => sum + Math.abs(x), 0);
}
console.log(String(Math.floor(total * 1000)));
