// The flame graph, with the callees and the source of the frame that is zoomed in on.

/** @typedef {{ callee: Callee, weight: number, own: number, children: Frame[] }} Frame */
/** @typedef {"samples" | "allocated_bytes" | "live_bytes"} Weight */

const FRAME_HEIGHT = 20;
const EXCERPT_LINES = 30;
const WEIGHTS = { samples: "Time", allocated_bytes: "Allocation", live_bytes: "Live memory" };
/** @type {Record<string, number>} */
const FRAME_HUES = { actor: 265, program: 28, built_in: 52, runtime: 200, collector: 0 };

/** @param {Callee} callee */
const titleOf = ({ name, source }) => (source ? `${name} ${source.join(":")}` : name);

/** The heaviest children come first. @param {NonNullable<Reports["flame"]>} flame @param {Weight} weight */
function callTree({ callees, stacks }, weight) {
  /** @type {(callee: Callee) => Frame} */
  const frame = (callee) => ({ callee, weight: 0, own: 0, children: [] });
  const root = frame({ name: "all", kind: "actor", source: null });
  const all = [root];
  for (const [indexes, cost] of stacks.filter(([, cost]) => cost[weight] > 0)) {
    let at = root;
    at.weight += cost[weight];
    for (const index of indexes) {
      let child = at.children.find(({ callee }) => callee === callees[index]);
      if (!child) {
        child = frame(callees[index]);
        at.children.push(child);
        all.push(child);
      }
      at = child;
      at.weight += cost[weight];
    }
    at.own += cost[weight];
  }
  for (const { children } of all) children.sort((a, b) => b.weight - a.weight);
  return root;
}

/** The weight of the frames that match the search, each counted once. @param {Frame} frame @returns {number} */
const matchedWeight = (frame) =>
  matches(titleOf(frame.callee)) ? frame.weight : frame.children.reduce((sum, child) => sum + matchedWeight(child), 0);

/** @param {[string, number]} source */
function excerpt([path, start]) {
  const file = files.find((it) => it.path === path);
  const lines = file?.lines.slice(start - 1, start - 1 + EXCERPT_LINES) ?? [];
  return (
    file && element("section", { id: "excerpt" }, element("h2", {}, sourceLink(path, start)), listing(file, lines, 0))
  );
}

/** @param {NonNullable<Reports["flame"]>} flame @param {number} width */
function flameView(flame, width) {
  const weight = /** @type {Weight} */ (Object.keys(WEIGHTS).find((it) => it === place.get("weight")) ?? "samples");
  const controls = element(
    "nav",
    { className: "controls" },
    span("choices", ...choices("weight", weight, WEIGHTS, { zoom: null })),
  );
  const root = callTree(flame, weight);
  if (root.weight === 0) return [controls, element("p", { className: "quiet" }, "This run has no samples of that.")];

  const path = zoomed(root);
  const focus = path[path.length - 1];
  const steps = path.slice(1).map((frame, depth) => path[depth].children.indexOf(frame));
  /** @param {number} amount */
  const shown = (amount) => (weight === "samples" ? `${grouped(amount)} samples` : roundedBytes(amount));
  /** @param {Frame} frame */
  const described = (frame) =>
    `${titleOf(frame.callee)}: ${percent(frame.weight, root.weight)}, ${shown(frame.weight)}; ${percent(frame.own, root.weight)} its own`;
  const chart = element("div", { id: "flame", className: "chart" });
  let rows = 0;
  /** @param {Frame} frame @param {number[]} steps @param {number} left @param {number} length */
  const draw = (frame, steps, left, length) => {
    const [title, share, { name, kind }] = [titleOf(frame.callee), percent(frame.weight, root.weight), frame.callee];
    const label = fitting(length, `${title}  ${share}`, `${name}  ${share}`, name);
    const made = box(
      address(zoom(steps)),
      [left, steps.length * FRAME_HEIGHT, length, FRAME_HEIGHT],
      `hsl(${FRAME_HUES[kind]} 80% 76%)`,
      label,
    );
    made.ariaLabel = described(frame);
    made.classList.toggle("faded", !matches(title));
    chart.append(made);
    rows = Math.max(rows, steps.length + 1);
  };
  /** @param {Frame} parent @param {number[]} steps @param {number} start */
  const drawBelow = (parent, steps, start) => {
    let left = start;
    for (const [index, frame] of parent.children.entries()) {
      const length = (width * frame.weight) / focus.weight;
      if (length < 1) break;
      draw(frame, [...steps, index], left, length);
      drawBelow(frame, [...steps, index], left);
      left += length;
    }
  };
  for (const [depth, frame] of path.entries()) draw(frame, steps.slice(0, depth), 0, width);
  drawBelow(focus, steps, 0);
  chart.style.height = `${rows * FRAME_HEIGHT}px`;

  if (steps.length > 0)
    controls.append(element("a", { id: "out", href: address(zoom(steps.slice(0, -1))) }, "Zoom out"));
  if (query()) controls.append(element("b", { id: "matched" }, `${percent(matchedWeight(root), root.weight)} matches`));
  const callees = table("callees", ["Share", "Amount?", "Callee"], [...focus.children.entries()], ([index, frame]) => [
    bar(frame.weight, root.weight),
    shown(frame.weight),
    link(zoom([...steps, index]), titleOf(frame.callee)),
  ]);
  return [
    controls,
    readout(chart, described(focus)),
    chart,
    focus.callee.source && excerpt(focus.callee.source),
    focus.children.length > 0 && section(`Beneath ${focus.callee.name}`, callees),
  ];
}
