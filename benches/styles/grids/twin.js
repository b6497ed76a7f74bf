const size = Number(process.argv[2]), STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]];
let state = 11;
const grid = (row) => Array.from({ length: size }, row);
const filled = (value) => grid(() => new Array(size).fill(value));

function generation(cells) {
  const next = filled(0);
  for (let y = 0; y < size; y++) for (let x = 0; x < size; x++) {
    let around = 0 - cells[y][x];
    for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) around += cells[(y + dy + size) % size][(x + dx + size) % size];
    if (around === 3 || (around === 2 && cells[y][x] === 1)) next[y][x] = 1;
  }
  return next;
}

function reach(cells) {
  const seen = filled(false), queue = [{ x: 0, y: 0 }];
  let head = 0;
  while (head < queue.length) {
    const at = queue[head++];
    for (const step of STEPS) {
      const x = at.x + step[0], y = at.y + step[1];
      if (x < 0 || y < 0 || x >= size || y >= size || seen[y][x] || cells[y][x] === 1) continue;
      seen[y][x] = true;
      queue.push({ x, y });
    }
  }
  return head;
}

function diffuse(heat) {
  for (let y = 1; y < size - 1; y++) for (let x = 1; x < size - 1; x++) {
    heat[y][x] = 0.25 * (heat[y - 1][x] + heat[y + 1][x] + heat[y][x + 1] + heat[y][x]);
  }
}

let cells = grid(() => grid(() => ((state = (state * 48271) % 2147483647) % 3 === 0 ? 1 : 0))), reached = 0;
const heat = grid(() => grid((_, i) => i % 17));
for (let turn = 0; turn < 200; turn++) {
  cells = generation(cells);
  reached += reach(cells);
  diffuse(heat);
  diffuse(heat);
}
console.log(`${reached} ${Math.floor(heat[size >> 1][size >> 1] * 1e6)}`);
