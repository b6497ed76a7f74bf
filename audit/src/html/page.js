"use strict";
// Names and source reach the page only as text nodes and titles, never as markup.

const byId = (id) => document.getElementById(id);
const { size, explain, profile } = JSON.parse(byId("reports").textContent);
const grouped = (number) => number.toLocaleString("en-US");
const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;
const LABEL_HEIGHT = 19;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(text, isCurrent, onclick) {
  return element("button", { onclick, ariaCurrent: String(isCurrent) }, text);
}

function box(text, title, [left, top, width, height], background, onclick) {
  const made = element("button", { className: "box", title, onclick }, element("span", {}, text));
  Object.assign(made.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px`, background });
  return made;
}

/** A tree of weights, from pairs of a path and a weight. A step of a path is a name and what goes with it. */
function tree(name, paths) {
  const node = (name, extra, parent) => ({ name, extra, parent, weight: 0, children: new Map() });
  const root = node(name, null, null);
  for (const [path, weight] of paths.filter(([, weight]) => weight > 0)) {
    let at = root;
    at.weight += weight;
    for (const [name, extra] of path) {
      if (!at.children.has(name)) at.children.set(name, node(name, extra, at));
      at = at.children.get(name);
      at.weight += weight;
    }
  }
  return root;
}

const heaviestFirst = (node) => [...node.children.values()].sort((left, right) => right.weight - left.weight);
const ancestry = (node) => (node ? [...ancestry(node.parent), node] : []);

/** Fills the rectangle strip by strip, each as long as keeps its cells nearest to squares. */
function squarify(nodes, [left, top, width, height]) {
  const scale = (width * height) / nodes.reduce((sum, node) => sum + node.weight, 0);
  const cells = [];
  for (let start = 0, end = 0; start < nodes.length; start = end) {
    const side = Math.min(width, height);
    const worst = (area, last) =>
      Math.max((side ** 2 * nodes[start].weight * scale) / area ** 2, area ** 2 / (side ** 2 * nodes[last].weight * scale));
    let area = nodes[end++].weight * scale;
    while (end < nodes.length && worst(area + nodes[end].weight * scale, end) <= worst(area, end - 1)) {
      area += nodes[end++].weight * scale;
    }
    const [depth, isWide] = [area / side, width >= height];
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = (node.weight * scale) / depth;
      cells.push([node, isWide ? [left, top + along, depth, length] : [left + along, top, length, depth]]);
      along += length;
    }
    [left, top, width, height] = isWide ? [left + depth, top, width - depth, height] : [left, top + depth, width, height - depth];
  }
  return cells.filter(([, [, , width, height]]) => width >= 1 && height >= 1);
}

function drawTreemap(focus) {
  const map = byId("treemap");
  const steps = ancestry(focus).map((node) => button(node.name, node === focus, () => drawTreemap(node)));
  byId("size-path").replaceChildren(...steps, `${grouped(focus.weight)} bytes`);
  const cell = (node, bounds, color) => {
    const retained = node.children.size ? "" : `, ${grouped(node.extra.retained_bytes)} retained`;
    const title = `${node.name}: ${grouped(node.weight)} bytes, ${percent(node.weight, size.file_bytes)}${retained}`;
    const open = () => (node.children.size ? drawTreemap(node) : showSource(node.extra.module, node.extra.line));
    return box(`${node.name} ${grouped(node.weight)}`, title, bounds, color, open);
  };
  map.replaceChildren();
  squarify(heaviestFirst(focus), [0, 0, map.clientWidth, map.clientHeight]).forEach(([node, bounds], index) => {
    const [hue, [left, top, width, height]] = [210 + index * 47, bounds];
    map.appendChild(cell(node, bounds, `hsl(${hue} 50% 70%)`)).classList.add("group");
    if (width < 2 * LABEL_HEIGHT || height < 2 * LABEL_HEIGHT) return;
    const inside = [left + 3, top + LABEL_HEIGHT, width - 6, height - LABEL_HEIGHT - 3];
    for (const [child, bounds] of squarify(heaviestFirst(node), inside)) map.append(cell(child, bounds, `hsl(${hue} 55% 85%)`));
  });
  map.redraw = () => drawTreemap(focus);
}

const FRAME_HUES = { actor: 265, program: 28, built_in: 52, runtime: 200, collector: 0 };
const WEIGHTS = { samples: ["Time", "samples"], allocated_bytes: ["Allocation", "bytes"] };

function showFlame(weight) {
  const choice = ([other, [name]]) => button(name, other === weight, () => showFlame(other));
  byId("flame-controls").replaceChildren(...Object.entries(WEIGHTS).map(choice));
  drawFlame(tree("all", profile.stacks.map((stack) => [stack.frames, stack[weight]])), weight);
}

function drawFlame(focus, weight) {
  const flame = byId("flame");
  const [above, scale] = [ancestry(focus), flame.clientWidth / Math.max(focus.weight, 1)];
  let rows = 0;
  const draw = (node, row, left, width) => {
    const title = `${node.name}: ${grouped(node.weight)} ${WEIGHTS[weight][1]}, ${percent(node.weight, profile[weight])}`;
    const color = node.extra ? `hsl(${FRAME_HUES[node.extra]} 80% 76%)` : "#ccc";
    flame.append(box(node.name, title, [left, row * LABEL_HEIGHT, width, LABEL_HEIGHT], color, () => drawFlame(node, weight)));
    rows = Math.max(rows, row + 1);
  };
  const drawBelow = (parent, row, left) => {
    for (const node of heaviestFirst(parent).filter((node) => node.weight * scale >= 1)) {
      draw(node, row, left, node.weight * scale);
      drawBelow(node, row + 1, left);
      left += node.weight * scale;
    }
  };
  flame.replaceChildren();
  above.forEach((node, row) => draw(node, row, 0, flame.clientWidth));
  drawBelow(focus, above.length, 0);
  flame.style.height = `${rows * LABEL_HEIGHT}px`;
  flame.redraw = () => drawFlame(focus, weight);
}

function remarks(line) {
  const distinct = new Map(line.remarks.map((remark) => [JSON.stringify([remark.kind, remark.message, remark.cause]), remark]));
  return [...distinct.values()].map(({ kind, message, cause }) => {
    const made = element("div", { className: `remark ${kind}` }, element("b", {}, kind), message);
    const onclick = (event) => (event.preventDefault(), showSource(cause.file, cause.line));
    if (cause) made.append(element("a", { href: "#source", onclick }, `lost at ${cause.file}:${cause.line}`), `: ${cause.message}`);
    return made;
  });
}

function showSource(path, chosen) {
  const file = explain.files.find((file) => file.path === path);
  if (!file) return;
  const costs = new Map(profile?.lines.filter((line) => line.file === path).map((line) => [line.line, line]));
  const figure = (text) => element("td", { className: "figure" }, text);
  byId("files").value = path;
  byId("source").replaceChildren();
  for (const line of file.lines) {
    const { samples = 0, allocated_bytes: bytes = 0 } = costs.get(line.line) ?? {};
    const figures = profile ? [samples ? percent(samples, profile.samples) : "", bytes ? `${grouped(bytes)} B` : ""] : [];
    const text = element("td", {}, element("div", { className: "text" }, line.text), ...remarks(line));
    const row = element("tr", { className: line.line === chosen ? "chosen" : "" }, ...[...figures, line.line].map(figure), text);
    if (samples) row.style.background = `rgb(240 110 40 / ${0.06 + (0.4 * samples) / profile.samples})`;
    byId("source").append(row);
  }
  document.querySelector(".chosen")?.scrollIntoView({ block: "center" });
}

function sizePath(row) {
  const name = row.line ? `${row.function}:${row.line}` : row.function;
  return [[row.package], [row.module], [name], [`${row.kind.replace("_", " ")} ${row.detail}`.trim(), row]];
}

function start() {
  const facts = [`${size.release ? "Release" : "Quick"} build for ${size.target}`, `${grouped(size.file_bytes)} bytes`];
  if (profile) {
    facts.push(`${profile.seconds.toFixed(2)} s in ${grouped(profile.samples)} samples`);
    facts.push(`collector ${percent(profile.collector_samples, profile.samples)}`);
    byId("profile").hidden = false;
  }
  document.title = byId("title").textContent = size.program;
  byId("summary").textContent = facts.join(" · ");
  for (const { path } of explain.files) byId("files").append(element("option", { value: path }, path));
  byId("files").onchange = (event) => showSource(event.target.value);
  byId("types").onchange = (event) => byId("source").classList.toggle("with-types", event.target.checked);
  showSource(profile?.lines[0]?.file ?? size.program);
  drawTreemap(tree("image", size.rows.map((row) => [sizePath(row), row.bytes])));
  if (profile) showFlame("samples");
  addEventListener("resize", () => [byId("treemap"), byId("flame")].forEach((view) => view.redraw?.()));
}

start();
