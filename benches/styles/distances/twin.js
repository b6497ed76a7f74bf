let state = 17;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const strand = (size) => Array.from({ length: size }, () => "acgt"[below(4)]).join("");

function distance(a, b) {
  const table = [];
  for (let i = 0; i <= a.length; i++) {
    const row = new Array(b.length + 1).fill(0);
    for (let j = 0; j <= b.length; j++) row[j] = i === 0 ? j : j === 0 ? i : 0;
    table.push(row);
  }
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      table[i][j] = Math.min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
  }
  return table[a.length][b.length];
}

let total = 0;
for (let pair = 0; pair < Number(process.argv[2]); pair++) total += distance(strand(200 + below(100)), strand(200 + below(100)));
console.log(String(total));
