// Two people edit copies of a source file. Diff each copy, apply the patch again, and merge the two.
const CONTEXT = 3;
const NOUNS = ["user", "order", "total", "index", "buffer", "result", "path", "count", "item", "config"];
const VERBS = ["load", "save", "check", "parse", "update", "render", "close"];

let seed = 20240611;

function random(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

function pick(list) {
  return list[random(list.length)];
}

function makeLine() {
  const kind = random(10);
  if (kind === 0) return "";
  if (kind === 1) return "}";
  if (kind === 2) return `if (${pick(NOUNS)} > ${random(100)}) {`;
  if (kind === 3) return `  return ${pick(NOUNS)};`;
  return `  ${pick(NOUNS)} = ${pick(VERBS)}(${pick(NOUNS)}, ${random(50)});`;
}

function edit(lines, changes) {
  const out = [];
  let i = 0;
  while (i < lines.length) {
    if (random(lines.length) >= changes) {
      out.push(lines[i]);
      i++;
      continue;
    }
    const kind = random(3);
    if (kind !== 0) i += 1 + random(3);
    if (kind !== 1) {
      for (let n = 1 + random(4); n > 0; n--) out.push(makeLine());
    }
  }
  return out;
}

function shortestEdit(a, b) {
  const n = a.length;
  const m = b.length;
  const middle = n + m + 1;
  const furthest = new Array(2 * middle + 1).fill(0);
  const trace = [];
  for (let d = 0; d <= n + m; d++) {
    trace.push(furthest.slice(middle - d - 1, middle + d + 2));
    for (let k = -d; k <= d; k += 2) {
      let x;
      if (k === -d || (k !== d && furthest[middle + k - 1] < furthest[middle + k + 1])) {
        x = furthest[middle + k + 1];
      } else {
        x = furthest[middle + k - 1] + 1;
      }
      let y = x - k;
      while (x < n && y < m && a[x] === b[y]) {
        x++;
        y++;
      }
      furthest[middle + k] = x;
      if (x >= n && y >= m) return trace;
    }
  }
  return trace;
}

function diff(a, b) {
  const trace = shortestEdit(a, b);
  const steps = [];
  let x = a.length;
  let y = b.length;
  for (let d = trace.length - 1; d >= 0; d--) {
    const row = trace[d];
    const k = x - y;
    const down = k === -d || (k !== d && row[d + k] < row[d + k + 2]);
    const fromX = down ? row[d + k + 2] : row[d + k] + 1;
    while (x > fromX) {
      x--;
      y--;
      steps.push({ sign: " ", line: a[x], before: x, after: y });
    }
    if (d === 0) break;
    if (down) {
      y--;
      steps.push({ sign: "+", line: b[y], before: x, after: y });
    } else {
      x--;
      steps.push({ sign: "-", line: a[x], before: x, after: y });
    }
  }
  return steps.reverse();
}

function unified(steps) {
  const ranges = [];
  steps.forEach((step, i) => {
    if (step.sign === " ") return;
    const last = ranges.at(-1);
    const to = Math.min(steps.length, i + CONTEXT + 1);
    if (last && i - CONTEXT <= last.to) last.to = to;
    else ranges.push({ from: Math.max(0, i - CONTEXT), to });
  });
  let out = "";
  for (const range of ranges) {
    const hunk = steps.slice(range.from, range.to);
    const oldCount = hunk.filter((step) => step.sign !== "+").length;
    const newCount = hunk.filter((step) => step.sign !== "-").length;
    out += `@@ -${hunk[0].before + 1},${oldCount} +${hunk[0].after + 1},${newCount} @@\n`;
    for (const step of hunk) out += `${step.sign}${step.line}\n`;
  }
  return out;
}

function applyPatch(lines, patch) {
  const out = [];
  let at = 0;
  for (const line of patch.split("\n")) {
    if (line.startsWith("@@")) {
      const start = Number(line.match(/^@@ -(\d+)/)[1]) - 1;
      while (at < start) out.push(lines[at++]);
    } else if (line[0] === "+") {
      out.push(line.slice(1));
    } else if (line !== "") {
      if (lines[at] !== line.slice(1)) return null;
      if (line[0] === " ") out.push(lines[at]);
      at++;
    }
  }
  while (at < lines.length) out.push(lines[at++]);
  return out;
}

function same(a, b) {
  return a.length === b.length && a.every((line, i) => line === b[i]);
}

function survivors(steps, count) {
  const places = new Array(count).fill(null);
  for (const step of steps) {
    if (step.sign === " ") places[step.before] = step.after;
  }
  return places;
}

function merge(base, ours, theirs) {
  const inOurs = survivors(ours.steps, base.length);
  const inTheirs = survivors(theirs.steps, base.length);
  const lines = [];
  let conflicts = 0;
  let b = 0;
  let o = 0;
  let t = 0;

  function settle(baseEnd, ourEnd, theirEnd) {
    const original = base.slice(b, baseEnd);
    const left = ours.lines.slice(o, ourEnd);
    const right = theirs.lines.slice(t, theirEnd);
    if (same(left, original)) {
      lines.push(...right);
    } else if (same(right, original) || same(left, right)) {
      lines.push(...left);
    } else {
      conflicts++;
      lines.push("<<<<<<< ours", ...left, "=======", ...right, ">>>>>>> theirs");
    }
  }

  for (let i = 0; i < base.length; i++) {
    if (inOurs[i] === null || inTheirs[i] === null) continue;
    if (i > b || inOurs[i] > o || inTheirs[i] > t) settle(i, inOurs[i], inTheirs[i]);
    lines.push(base[i]);
    b = i + 1;
    o = inOurs[i] + 1;
    t = inTheirs[i] + 1;
  }
  settle(base.length, ours.lines.length, theirs.lines.length);
  return { lines, conflicts };
}

function branch(base) {
  const lines = edit(base, 2 + random(25));
  return { lines, steps: diff(base, lines) };
}

const files = Number(process.argv[2] ?? 10);
const totals = { added: 0, removed: 0, patchSize: 0, applied: 0, rejected: 0, conflicts: 0, clean: 0, merged: 0 };

function review(index) {
  const base = Array.from({ length: 100 + random(500) }, makeLine);
  const ours = branch(base);
  const theirs = branch(base);
  const patch = unified(ours.steps);
  if (index === 0) console.log(patch.slice(0, 600));
  totals.added += ours.steps.filter((step) => step.sign === "+").length;
  totals.removed += ours.steps.filter((step) => step.sign === "-").length;
  totals.patchSize += patch.length;
  if (same(applyPatch(base, patch), ours.lines)) totals.applied++;
  if (applyPatch(theirs.lines, patch) === null) totals.rejected++;
  const result = merge(base, ours, theirs);
  totals.conflicts += result.conflicts;
  totals.merged += result.lines.join("\n").length;
  if (result.conflicts === 0) totals.clean++;
}

for (let file = 0; file < files; file++) review(file);

console.log(`${files} files, ${totals.added} insertions(+), ${totals.removed} deletions(-)`);
console.log(
  `patches: ${totals.patchSize} characters, ${totals.applied} applied, ${totals.rejected} rejected elsewhere`,
);
console.log(`merges: ${totals.clean} clean, ${totals.conflicts} conflicts, ${totals.merged} characters`);
