function makeRng(seed) {
  let state = seed;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const below = (n) => Math.floor(next() * n);
  return {
    next,
    below,
    between: (low, high) => low + below(high - low + 1),
    chance: (p) => next() < p,
    pick: (list) => list[below(list.length)],
  };
}

const random = makeRng(1605);
const WORDS = ("the a of to and in is it for with valve pump filter pressure gauge seal housing turn check replace " +
  "slowly before after every month water flow café R&D <max> clockwise until stops warranty service").split(" ");

function times(count, make) {
  const made = [];
  for (let i = 0; i < count; i++) made.push(make(i));
  return made;
}

const words = (least, most) => times(random.between(least, most), () => random.pick(WORDS)).join(" ");

function phrase() {
  const roll = random.below(20);
  if (roll === 0) return `**${words(1, 3)}**`;
  if (roll === 1) return `_${words(1, 2)} **${words(1, 1)}**_`;
  if (roll === 2) return "`" + words(1, 2) + "`";
  if (roll === 3) return `[${words(1, 3)}](/pages/${random.below(200)})`;
  return words(2, 6);
}

const sentence = () => times(random.between(1, 4), phrase).join(" ") + ".";
const several = (least, most, line) => times(random.between(least, most), line).join("\n");

function makeBlock() {
  const roll = random.below(12);
  if (roll < 2) return `${"#".repeat(roll + 2)} ${words(2, 5)}`;
  if (roll === 2) return several(2, 5, () => `- ${sentence()}`);
  if (roll === 3) return several(2, 5, (i) => `${i + 1}. ${sentence()}`);
  if (roll === 4) return several(1, 3, () => `> ${sentence()}`);
  if (roll === 5) return "~~~\n" + several(2, 6, () => `  ${words(2, 5)};`) + "\n~~~";
  return several(2, 6, sentence);
}

const makePage = () => `# ${words(2, 4)}\n\n` + times(random.between(10, 25), makeBlock).join("\n\n");

const ITEM = /^(-|\d+\.) (.*)$/;
const HEADING = /^(#+) (.*)$/;

function spans(source) {
  const found = [];
  let at = 0;
  let start = 0;

  function emit(span, next) {
    if (at > start) found.push({ kind: "plain", content: source.slice(start, at) });
    if (span) found.push(span);
    at = start = next;
  }

  while (at < source.length) {
    const c = source[at];
    let close, end;
    if (c === "*" && source[at + 1] === "*" && (close = source.indexOf("**", at + 2)) >= 0) {
      emit({ kind: "strong", children: spans(source.slice(at + 2, close)) }, close + 2);
    } else if (c === "_" && (close = source.indexOf("_", at + 1)) >= 0) {
      emit({ kind: "emphasis", children: spans(source.slice(at + 1, close)) }, close + 1);
    } else if (c === "`" && (close = source.indexOf("`", at + 1)) >= 0) {
      emit({ kind: "code", content: source.slice(at + 1, close) }, close + 1);
    } else if (c === "[" && (close = source.indexOf("](", at)) >= 0 && (end = source.indexOf(")", close)) >= 0) {
      emit({ kind: "link", target: source.slice(close + 2, end), children: spans(source.slice(at + 1, close)) }, end + 1);
    } else {
      at++;
    }
  }
  emit(null, at);
  return found;
}

function blocks(lines) {
  const found = [];
  let at = 0;

  function takeWhile(test) {
    const from = at;
    while (at < lines.length && test(lines[at])) at++;
    return lines.slice(from, at);
  }

  function block(first) {
    const heading = HEADING.exec(first);
    if (heading) {
      at++;
      return { kind: "heading", level: heading[1].length, children: spans(heading[2]) };
    }
    if (first === "~~~") {
      at++;
      const taken = takeWhile((line) => line !== "~~~");
      at++;
      return { kind: "listing", content: taken.join("\n") };
    }
    if (first.startsWith("> ")) {
      const taken = takeWhile((line) => line.startsWith("> "));
      return { kind: "quote", children: blocks(taken.map((line) => line.slice(2))) };
    }
    if (ITEM.test(first)) {
      const taken = takeWhile((line) => ITEM.test(line));
      return { kind: "list", ordered: first[0] !== "-", children: taken.map((line) => ({ kind: "item", children: spans(ITEM.exec(line)[2]) })) };
    }
    return { kind: "paragraph", children: spans(takeWhile((line) => line.trim() !== "").join(" ")) };
  }

  while (at < lines.length) {
    if (lines[at].trim() === "") at++;
    else found.push(block(lines[at]));
  }
  return found;
}

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const COLUMNS = 72;

const escape = (content) => content.replace(/[&<>]/g, (c) => ENTITIES[c]);
const plain = (node) => node.content ?? node.children.map(plain).join(node.kind === "list" || node.kind === "quote" ? " " : "");
const slug = (title) => title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
const inner = (node) => node.children.map(html).join("");
const tagged = (tag, node) => `<${tag}>${inner(node)}</${tag}>`;

const RENDERERS = {
  plain: (node) => escape(node.content),
  code: (node) => `<code>${escape(node.content)}</code>`,
  strong: (node) => tagged("strong", node),
  emphasis: (node) => tagged("em", node),
  link: (node) => `<a href="${escape(node.target)}">${inner(node)}</a>`,
  heading: (node) => `<h${node.level} id="${slug(plain(node))}">${inner(node)}</h${node.level}>\n`,
  listing: (node) => `<pre>${escape(node.content)}</pre>\n`,
  quote: (node) => tagged("blockquote", node) + "\n",
  list: (node) => tagged(node.ordered ? "ol" : "ul", node) + "\n",
  item: (node) => tagged("li", node),
  paragraph: (node) => tagged("p", node) + "\n",
};

function html(node) {
  return RENDERERS[node.kind](node);
}

function wrap(content) {
  const lines = [];
  let line = "";
  for (const word of content.split(" ")) {
    if (line === "") line = word;
    else if (line.length + 1 + word.length <= COLUMNS) line += " " + word;
    else {
      lines.push(line);
      line = word;
    }
  }
  lines.push(line);
  return lines.join("\n");
}

function asText(node) {
  if (node.kind === "listing") return node.content;
  if (node.kind === "heading") return plain(node).toUpperCase();
  return wrap(plain(node));
}

const links = new Map();

function countLinks(node) {
  if (node.kind === "link") links.set(node.target, (links.get(node.target) ?? 0) + 1);
  node.children?.forEach(countLinks);
}

const pages = Number(process.argv[2]);
let htmlSize = 0;
let textSize = 0;
let pageHtml = "";
let pageText = "";
for (let page = 0; page < pages; page++) {
  const tree = blocks(makePage().split("\n"));
  tree.forEach(countLinks);
  pageHtml = tree.map(html).join("");
  pageText = tree.map(asText).join("\n\n");
  htmlSize += pageHtml.length;
  textSize += pageText.length;
}

console.log(pageHtml);
console.log(pageText);
console.log(`${pages} pages, ${htmlSize} characters of HTML, ${textSize} of text`);
const targets = [...links.keys()].sort().sort((a, b) => links.get(b) - links.get(a));
for (const target of targets.slice(0, 5)) console.log(`${target} ${links.get(target)}`);
