// Which customers will leave? Grow a small random forest from an export of the accounts, and test it.
function splitLine(line) {
  if (!line.includes('"')) return line.split(",");
  const cells = [];
  let cell = "";
  let quoted = false;
  for (const c of line) {
    if (c === '"') {
      quoted = !quoted;
    } else if (c === "," && !quoted) {
      cells.push(cell);
      cell = "";
    } else {
      cell += c;
    }
  }
  cells.push(cell);
  return cells;
}

function readCsv(source) {
  const lines = source.split("\n").filter((line) => line !== "");
  const columns = splitLine(lines[0]);
  const rows = lines.slice(1).map((line) => {
    const row = {};
    splitLine(line).forEach((cell, i) => {
      if (cell === "") return;
      const value = Number(cell);
      row[columns[i]] = Number.isNaN(value) ? cell : value;
    });
    return row;
  });
  return { columns, rows };
}

function writeLine(cells) {
  return cells.map((cell) => (typeof cell === "string" && cell.includes(",") ? `"${cell}"` : (cell ?? ""))).join(",");
}

const PLANS = ["basic", "family", "pro", "trial"];
const CITIES = ["Leeds", "Portland, OR", "Lyon", "Austin, TX", "Graz"];
const SETTINGS = { trees: 12, depth: 7, smallest: 12, tried: 3 };

let seed = 60221;

function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

function pick(list) {
  return list[Math.floor(random() * list.length)];
}

function exportAccounts(count) {
  const lines = Array.from({ length: count }, () => {
    const plan = pick(PLANS);
    const city = pick(CITIES);
    const months = 1 + Math.floor(random() * 60);
    const spend = Math.round(500 + random() * 9000) / 100;
    const tickets = Math.floor(random() * random() * 8);
    const age = random() < 0.15 ? null : 18 + Math.floor(random() * 60);
    const rating = random() < 0.4 ? null : 1 + Math.floor(random() * 5);
    let risk = 0.05 + tickets * 0.06;
    if (plan === "trial") risk += 0.3;
    if (months < 12 && spend > 50) risk += 0.4;
    if (rating !== null && rating < 3) risk += 0.25;
    return writeLine([plan, city, months, spend, tickets, age, rating, random() < risk ? "yes" : "no"]);
  });
  return `plan,city,months,spend,tickets,age,rating,left\n${lines.join("\n")}\n`;
}

function leavers(rows) {
  return rows.filter((row) => row.left === "yes").length;
}

function impurity(yes, count) {
  return count === 0 ? 0 : (2 * yes * (count - yes)) / count;
}

function splitCost(yes, count, all) {
  return impurity(yes, count) + impurity(all.yes - yes, all.count - count);
}

function numericSplit(rows, column, all) {
  const ordered = rows.filter((row) => column in row).sort((a, b) => a[column] - b[column]);
  let best = null;
  let yes = 0;
  for (let i = 0; i < ordered.length - 1; i++) {
    if (ordered[i].left === "yes") yes++;
    if (ordered[i][column] === ordered[i + 1][column]) continue;
    const cost = splitCost(yes, i + 1, all);
    if (!best || cost < best.cost) best = { column, cost, atMost: ordered[i][column] };
  }
  return best;
}

function categorySplit(rows, column, all) {
  const tallies = {};
  let best = null;
  for (const row of rows) {
    const value = row[column];
    tallies[value] ??= { yes: 0, count: 0 };
    tallies[value].count++;
    if (row.left === "yes") tallies[value].yes++;
  }
  for (const value of Object.keys(tallies).sort()) {
    const cost = splitCost(tallies[value].yes, tallies[value].count, all);
    if (!best || cost < best.cost) best = { column, cost, equals: value };
  }
  return best;
}

function passes(test, row) {
  const value = row[test.column];
  if (value === undefined) return false;
  return test.equals !== undefined ? value === test.equals : value <= test.atMost;
}

function grow(rows, depth, model) {
  const all = { yes: leavers(rows), count: rows.length };
  const leaf = { risk: all.yes / all.count, count: all.count };
  if (depth === SETTINGS.depth || all.count < SETTINGS.smallest || all.yes === 0) return leaf;
  const options = Array.from({ length: SETTINGS.tried }, () => {
    const feature = pick(model.features);
    return (feature.numeric ? numericSplit : categorySplit)(rows, feature.name, all);
  });
  const test = options.filter(Boolean).sort((a, b) => a.cost - b.cost)[0];
  if (!test) return leaf;
  const gain = impurity(all.yes, all.count) - test.cost;
  if (gain < 0.5) return leaf;
  model.importance[test.column] += gain;
  const pass = grow(
    rows.filter((row) => passes(test, row)),
    depth + 1,
    model,
  );
  const fail = grow(
    rows.filter((row) => !passes(test, row)),
    depth + 1,
    model,
  );
  return { test, pass, fail };
}

function train(rows, columns) {
  const features = columns.map((name) => ({ name, numeric: rows.some((row) => typeof row[name] === "number") }));
  const model = { features, importance: Object.fromEntries(columns.map((name) => [name, 0])) };
  model.trees = Array.from({ length: SETTINGS.trees }, () =>
    grow(
      rows.map(() => pick(rows)),
      0,
      model,
    ),
  );
  return model;
}

function riskIn(node, row) {
  if (!node.test) return node.risk;
  return riskIn(passes(node.test, row) ? node.pass : node.fail, row);
}

function predict(model, row) {
  return model.trees.reduce((sum, tree) => sum + riskIn(tree, row), 0) / model.trees.length;
}

function countLeaves(node) {
  return node.test ? countLeaves(node.pass) + countLeaves(node.fail) : 1;
}

function percent(share) {
  return `${Math.round(share * 1000) / 10}%`;
}

function show(node, indent, levels) {
  if (!node.test) return console.log(`${indent}${percent(node.risk)} of ${node.count}`);
  if (levels === 0) return console.log(`${indent}(${countLeaves(node)} leaves)`);
  const test = node.test;
  console.log(indent + test.column + (test.equals !== undefined ? ` is ${test.equals}` : ` <= ${test.atMost}`));
  show(node.pass, `${indent}  `, levels - 1);
  show(node.fail, `${indent}  `, levels - 1);
}

function areaUnderCurve(scored) {
  let stayers = 0;
  let pairs = 0;
  for (const one of scored.toSorted((a, b) => a.risk - b.risk)) {
    if (one.left) pairs += stayers;
    else stayers++;
  }
  return pairs / (stayers * (scored.length - stayers));
}

const table = readCsv(exportAccounts(Number(process.argv[2] ?? 500)));
const features = table.columns.filter((name) => name !== "left");
const training = table.rows.filter((_, i) => i % 4 !== 0);
const testing = table.rows.filter((_, i) => i % 4 === 0);
const model = train(training, features);
const scored = testing.map((row) => ({ risk: predict(model, row), left: row.left === "yes" }));

console.log(
  `${training.length} rows, ${leavers(training)} leavers, ${model.trees.map(countLeaves).reduce((a, b) => a + b)} leaves`,
);
show(model.trees[0], "", 3);
for (const threshold of [0.3, 0.4, 0.5]) {
  const flagged = scored.filter((one) => one.risk >= threshold);
  const caught = flagged.filter((one) => one.left).length;
  console.log(
    `at ${threshold}: precision ${percent(caught / flagged.length)}, recall ${percent(caught / leavers(testing))}`,
  );
}
console.log("area under the curve:", percent(areaUnderCurve(scored)));
for (const name of features.toSorted((a, b) => model.importance[b] - model.importance[a])) {
  console.log(name, Math.round(model.importance[name]));
}
