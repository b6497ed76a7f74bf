// Who owns the image's bytes: budgets, changes since a baseline, and a treemap with its table.

const LABEL_HEIGHT = 20;

/** @type {Branch} */
const image = {
  name: size.program,
  label: "image",
  bytes: size.file_bytes,
  retained_bytes: null,
  source: null,
  children: size.packages,
};

/**
 * Fills the rectangle strip by strip, each as long as keeps its cells nearest to squares. Gives each cell's index.
 * @param {Branch[]} branches @param {number[]} bounds
 */
function squarify(branches, [left, top, width, height]) {
  const scale = (width * height) / branches.reduce((sum, it) => sum + it.bytes, 0);
  const areas = branches.map((it) => it.bytes * scale);
  /** @type {[number, number[]][]} */
  const cells = [];
  for (let start = 0, end = 0; start < areas.length && areas[start] >= 4; start = end) {
    const side = Math.min(width, height);
    /** @param {number} area @param {number} last */
    const worst = (area, last) =>
      Math.max((side ** 2 * areas[start]) / area ** 2, area ** 2 / (side ** 2 * areas[last]));
    let area = areas[end++];
    while (end < areas.length && worst(area + areas[end], end) <= worst(area, end - 1)) area += areas[end++];
    const [depth, isWide] = [area / side, width >= height];
    for (let index = start, along = 0; index < end; along += areas[index++] / depth) {
      const length = areas[index] / depth;
      cells.push([index, isWide ? [left, top + along, depth, length] : [left + along, top, length, depth]]);
    }
    [left, top, width, height] = isWide
      ? [left + depth, top, width - depth, height]
      : [left, top + depth, width, height - depth];
  }
  return cells;
}

/** @param {Branch} branch @returns {boolean} */
const hasMatch = (branch) => matches(branch.name) || branch.children.some(hasMatch);

/** Where a branch leads: into it, or to its source. @param {Branch} branch @param {number[]} steps @returns {Changes} */
function destination({ children, source }, steps) {
  if (children.length > 0) return zoom(steps);
  return source && files.some(({ path }) => path === source[0])
    ? { view: "source", file: source[0], line: source[1] }
    : zoom(steps.slice(0, -1));
}

/** @param {Branch} branch */
function describeBranch({ name, bytes, retained_bytes: retained }) {
  return `${name}: ${grouped(bytes)} bytes, ${percent(bytes, size.file_bytes)}${retained === null ? "" : `; ${grouped(retained)} retained`}`;
}

/** As much of a name and a size as fits whole, in so many rows. @param {Branch} branch @param {number} width @param {number} rows */
function labelOf({ label, bytes }, width, rows) {
  const [amount, last] = [grouped(bytes), label.split(/::|\//).pop() ?? ""];
  if (rows < 2) return [rows > 0 && fitting(width, `${label}  ${amount}`, `${last}  ${amount}`, label, last)];
  const ways = [[label], [last], last.split(/(?<=[ _])|(?=\.)/)];
  const lines = ways.find((lines) => lines.length <= rows && lines.every((line) => fitting(width, line))) ?? [];
  return [
    ...lines.map((line) => element("div", {}, line)),
    lines.length > 0 && lines.length < rows && span("amount", fitting(width, amount)),
  ];
}

/** @param {Branch} focus @param {number[]} steps @param {number} width */
function treemap(focus, steps, width) {
  const [chart, height] = [
    element("div", { id: "treemap", className: "chart" }),
    Math.min(440, Math.round(0.55 * innerHeight)),
  ];
  /** @param {Branch} branch @param {number[]} steps @param {number[]} bounds @param {string} color @param {number} rows */
  const draw = (branch, steps, bounds, color, rows) => {
    const made = box(
      address(destination(branch, steps)),
      bounds,
      color,
      ...labelOf(branch, bounds[2], Math.floor(rows)),
    );
    made.ariaLabel = describeBranch(branch);
    made.classList.toggle("faded", !hasMatch(branch));
    return chart.appendChild(made);
  };
  for (const [index, bounds] of squarify(focus.children, [0, 0, width, height])) {
    const [branch, hue, [left, top, across, down]] = [focus.children[index], 210 + index * 47, bounds];
    const isOpen = branch.children.length > 0 && Math.min(across, down) >= 2 * LABEL_HEIGHT;
    draw(branch, [...steps, index], bounds, `hsl(${hue} 50% 72%)`, isOpen ? 1 : down / LABEL_HEIGHT).classList.add(
      "group",
    );
    const inside = [left + 3, top + LABEL_HEIGHT, across - 6, down - LABEL_HEIGHT - 3];
    for (const [inner, bounds] of isOpen ? squarify(branch.children, inside) : []) {
      draw(branch.children[inner], [...steps, index, inner], bounds, `hsl(${hue} 55% 87%)`, bounds[3] / LABEL_HEIGHT);
    }
  }
  chart.style.height = `${height}px`;
  return chart;
}

/** The outermost branches that match the search. @param {Branch} parent @param {number[]} steps @returns {[Branch, number[]][]} */
const matchingBranches = (parent, steps) =>
  parent.children.flatMap((branch, index) =>
    matches(branch.name) ? [[branch, [...steps, index]]] : matchingBranches(branch, [...steps, index]),
  );

/** @param {NonNullable<Reports["size"]["comparison"]>} comparison */
function sizeChanges({ bytes_before: before, bytes_after: after, other_build: other, modules, functions }) {
  /** @param {SizeChange} change */
  const cells = ({ name, bytes_before: before, bytes_after: after }) => [
    span(after > before ? "worse" : "better", signed(after - before)),
    grouped(before),
    grouped(after),
    name,
  ];
  return section(
    "Since the baseline",
    element(
      "p",
      {},
      `${signed(after - before)} bytes since the baseline of ${grouped(before)}${other ? `, which is a ${other}` : ""}.`,
    ),
    table(
      "module-changes",
      ["Change", "Before?", "After", "Module"],
      modules.filter((it) => matches(it.name)),
      cells,
    ),
    table(
      "function-changes",
      ["Change", "Before?", "After", "Function"],
      functions.filter((it) => matches(it.name)),
      cells,
    ),
  );
}

/** @param {number} width */
function sizeView(width) {
  const path = zoomed(image);
  const focus = path[path.length - 1];
  const steps = path.slice(1).map((branch, depth) => path[depth].children.indexOf(branch));
  const trail = path.map((branch, depth) =>
    element("a", { href: address(zoom(steps.slice(0, depth))), ariaCurrent: String(branch === focus) }, branch.label),
  );
  const chart = treemap(focus, steps, width);
  const parts = matchingBranches(focus, steps).sort(([a], [b]) => b.bytes - a.bytes);
  const budgets = table("budgets", ["Bytes", "Budget?", "Margin", "Part"], size.budgets, ({ part, bytes, limit }) => [
    grouped(bytes),
    grouped(limit),
    bytes > limit ? span("worse", `${grouped(bytes - limit)} over`) : span("better", `${grouped(limit - bytes)} under`),
    part,
  ]);
  return [
    size.budgets.length > 0 && section("Budgets", budgets),
    size.comparison && sizeChanges(size.comparison),
    element(
      "nav",
      { className: "controls", ariaLabel: "Zoom" },
      element("span", { id: "trail", className: "choices" }, ...trail),
      focus.source && sourceLink(...focus.source, "Source"),
    ),
    readout(chart, describeBranch(focus)),
    chart,
    table("parts", ["Share", "Bytes", "Retained?", "Part"], parts, ([branch, steps]) => [
      bar(branch.bytes, size.file_bytes),
      grouped(branch.bytes),
      branch.retained_bytes !== null && grouped(branch.retained_bytes),
      branch.children.length > 0
        ? link(zoom(steps), branch.name)
        : branch.source
          ? sourceLink(...branch.source, branch.name)
          : branch.name,
    ]),
  ];
}
