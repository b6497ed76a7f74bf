// The parts that every view is made of. Names and source reach the page only as text, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Reports} */
const reports = JSON.parse(byId("reports").textContent ?? "");
const { size, profile } = reports;
const files = reports.explain?.files ?? [];

/** How many rows of a table are shown until the user asks for all. */
const ROW_LIMIT = 15;

/** @param {number} number */
const grouped = (number) => number.toLocaleString("en-US");
/** @param {number} number */
const signed = (number) => (number < 0 ? "-" : "+") + grouped(Math.abs(number));
/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;

/** For an estimate. @param {number} bytes */
function roundedBytes(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${" kMGT"[power]}B` : `${bytes} B`;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} className @param {Child[]} children */
const span = (className, ...children) => element("span", { className }, ...children);

/** A sentence, in which backquotes mark code. @param {string} text */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** @param {string} title @param {Child[]} children */
const section = (title, ...children) => element("section", {}, element("h2", {}, title), ...children);

/** A share in figures, over a bar of that length. @param {number} part @param {number} whole */
function bar(part, whole) {
  const made = span("bar", percent(part, whole));
  made.style.setProperty("--share", percent(part, whole));
  return made;
}

/**
 * Every column but the last holds figures. A title that ends in `?` is left out of a narrow window.
 * @template Row
 * @param {string} id
 * @param {string[]} titles
 * @param {Row[]} rows
 * @param {(row: Row) => Child[]} cells
 */
function table(id, titles, rows, cells) {
  if (rows.length === 0) return element("p", { className: "quiet" }, query() ? "Nothing here matches." : "None.");
  /** @param {"th" | "td"} tag @param {Child[]} contents */
  const row = (tag, contents) =>
    element(
      "tr",
      {},
      ...contents.map((it, index) => element(tag, { className: titles[index].endsWith("?") ? "optional" : "" }, it)),
    );
  const shown = place.get("all") === id ? rows : rows.slice(0, ROW_LIMIT);
  const body = element("tbody", {});
  for (const it of shown) body.append(row("td", cells(it)));
  const head = element(
    "thead",
    {},
    row(
      "th",
      titles.map((title) => title.replace("?", "")),
    ),
  );
  const more = shown.length < rows.length && link({ all: id }, `Show all ${grouped(rows.length)}`);
  return element("div", { className: "table" }, element("table", { id }, head, body), more);
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "12px system-ui, sans-serif";

/** The first of the texts that fits whole. @param {number} width @param {string[]} texts */
const fitting = (width, ...texts) =>
  (width > 16 && texts.find((text) => ruler.measureText(text).width <= width - 10)) || "";

/**
 * A rectangle of a chart. The table beside the chart is the keyboard's way to the same places.
 * @param {string} href @param {number[]} bounds @param {string} color @param {Child[]} label
 */
function box(href, [left, top, width, height], color, ...label) {
  const made = element("a", { className: "box", href, tabIndex: -1 }, ...label);
  Object.assign(made.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
  made.style.background = color;
  return made;
}

/** Has a line of text describe whichever box the pointer is over. @param {HTMLElement} chart @param {string} usual */
function readout(chart, usual) {
  const line = element("p", { className: "readout" }, usual);
  chart.onmouseover = ({ target }) => {
    line.textContent = (target instanceof Element && target.closest("a")?.ariaLabel) || usual;
  };
  chart.onmouseleave = () => line.replaceChildren(usual);
  return line;
}
