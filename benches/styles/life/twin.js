let state = 9;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const AROUND = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

function next(alive) {
  const counts = new Map(), born = new Set();
  for (const key of alive) {
    const place = key.split(",").map(Number);
    for (const step of AROUND) {
      const near = `${place[0] + step[0]},${place[1] + step[1]}`;
      counts.set(near, (counts.get(near) ?? 0) + 1);
    }
  }
  for (const [key, count] of counts) {
    if (count === 3 || (count === 2 && alive.has(key))) born.add(key);
  }
  return born;
}

let cells = new Set();
for (let i = 0; i < 6000; i++) cells.add(`${below(120)},${below(120)}`);
for (let i = 0; i < Number(process.argv[2]); i++) cells = next(cells);
console.log(String(cells.size));
