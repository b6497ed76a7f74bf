// All that decides what is shown is in the address, so links, reloading and Back need nothing more.

/** @typedef {Record<string, string | number | null>} Changes */

let place = new URLSearchParams();

function readPlace() {
  place = new URLSearchParams(location.hash.slice(1));
  if (place.has("view")) return;
  const [file, line] = reports.place ?? [];
  place.set("view", profile ? "overview" : file ? "source" : "size");
  if (file) place.set("file", file);
  if (line) place.set("line", String(line));
}

/** This place with some changes; null removes. Another view starts afresh. @param {Changes} changes */
function address(changes) {
  const next = new URLSearchParams("view" in changes ? "" : place);
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") next.delete(key);
    else next.set(key, String(value));
  }
  return `#${next}`;
}

/** @param {Changes} changes @param {Child[]} children */
const link = (changes, ...children) => element("a", { href: address(changes) }, ...children);

/** A link to a file, if the page has it. @param {string} file @param {number | null} line @param {string} [text] */
function sourceLink(file, line, text = line ? `${file}:${line}` : file) {
  return files.some(({ path }) => path === file) ? link({ view: "source", file, line }, text) : span("", text);
}

/** Links of which one is current. @param {string} key @param {string} current @param {Record<string, string>} titles @param {Changes} [also] */
function choices(key, current, titles, also = {}) {
  /** @param {[string, string]} choice */
  const choice = ([value, title]) =>
    element(
      "a",
      { href: address({ ...also, [key]: value }), id: `${key}-${value}`, ariaCurrent: String(value === current) },
      title,
    );
  return Object.entries(titles).map(choice);
}

const query = () => (place.get("q") ?? "").toLowerCase();

/** Whether any of the texts has what is searched for. @param {string[]} texts */
const matches = (...texts) => texts.some((text) => text.toLowerCase().includes(query()));

/**
 * The nodes from the root of a tree to the one that is zoomed in on. The address has each as its index.
 * @template {{ children: Tree[] }} Tree
 * @param {Tree} root
 */
function zoomed(root) {
  const path = [root];
  for (const step of place.get("zoom")?.split(".") ?? []) {
    const child = path[path.length - 1].children[Number(step)];
    if (!child) break;
    path.push(child);
  }
  return path;
}

/** @param {number[]} steps */
const zoom = (steps) => ({ zoom: steps.join("."), all: null });
