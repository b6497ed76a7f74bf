// The source, with each line's cost beside it and its remarks on demand.

const TOKENS =
  /(?<comment>(?:^\s*| {2})\/\/.*|\/\*.*?(?:\*\/|$))|(?<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)|(?<keyword>\b(?:def|var|function|return|if|else|for|while|do|break|continue|go|disrupt|disruption|delete|in|null|true|false)\b)|(?<number>\b\d[\w.]*)/g;

/** The remarks that stand for work at run time. */
const COSTLY = ["slow path", "limit", "generic", "dynamic", "allocates"];

/** @param {string} text */
function highlighted(text) {
  const code = element("code", {});
  let end = 0;
  for (const token of text.length > 1000 ? [] : text.matchAll(TOKENS)) {
    const kind = Object.entries(token.groups ?? {}).find(([, it]) => it)?.[0] ?? "";
    code.append(text.slice(end, token.index), span(kind, token[0]));
    end = token.index + token[0].length;
  }
  code.append(text.slice(end));
  return code;
}

/** A line's place, as a link, and its text. @param {{ file: string, line: number, text: string }} line */
const quoted = ({ file, line, text }) =>
  span("quoted", sourceLink(file, line), " ", highlighted(text.trim().slice(0, 200)));

/** @param {Cause} cause */
const causeOf = ({ file, line, message }) => span("", sourceLink(file, line), ": ", ...prose(message));

/** Each once, the costliest first. @param {Remark[]} remarks */
function remarkList(remarks) {
  /** @type {Map<string, Remark & { samples: number, allocated_bytes: number }>} */
  const distinct = new Map();
  for (const remark of remarks) {
    const key = JSON.stringify([remark.kind, remark.message, remark.cause]);
    const sum = distinct.get(key) ?? { ...remark, samples: 0, allocated_bytes: 0 };
    sum.samples += remark.samples ?? 0;
    sum.allocated_bytes += remark.allocated_bytes ?? 0;
    distinct.set(key, sum);
  }
  const ranked = [...distinct.values()].sort((a, b) => b.samples - a.samples || b.allocated_bytes - a.allocated_bytes);
  const items = ranked.map(({ kind, message, cause, advice, samples, allocated_bytes: bytes }) => {
    const costs = [
      samples && `${percent(samples, profile?.samples ?? 0)} of the time`,
      bytes && roundedBytes(bytes),
    ].filter(Boolean);
    const words = element(
      "div",
      {},
      ...prose(message),
      costs.length > 0 && element("b", {}, ` · ${costs.join(", ")}`),
      cause && element("div", {}, "Lost at ", causeOf(cause)),
      costs.length > 0 && advice && element("div", {}, ...prose(advice.fix)),
    );
    return element("li", {}, span(`tag ${kind.replace(" ", "-")}`, kind), words);
  });
  return element("ul", { className: "remarks" }, ...items);
}

/** @param {SourceFile} file @param {SourceLine[]} lines @param {number} chosen */
function listing({ path }, lines, chosen) {
  const costs = new Map(profile?.lines.filter(({ file }) => file === path).map((it) => [it.line, it]));
  const [shown, hasCold] = [place.get("remarks"), place.get("remarks") === "all"];
  const made = element("div", { className: profile ? "listing measured" : "listing" });
  for (const { line, text, remarks: all } of lines) {
    const cost = costs.get(line);
    const warm = all.filter((it) => (profile ? it.samples || it.allocated_bytes || it.kind === "limit" : !it.cold));
    const costly = warm.filter((it) => COSTLY.includes(it.kind));
    const remarks = line === chosen || hasCold ? all : shown === "costly" ? costly : [];
    const target = { view: "source", file: path, line: line === chosen ? null : line, remarks: shown };
    const tags = COSTLY.filter((kind) => costly.some((it) => it.kind === kind));
    const number = element("a", { className: "line-number", id: `line-${line}`, href: address(target) }, String(line));
    number.tabIndex = all.length > 0 ? 0 : -1;
    const figures = profile && [
      span("figure", cost && cost.samples > 0 && percent(cost.samples, profile.samples)),
      span(
        "figure optional quiet",
        cost && cost.total.samples > cost.samples && percent(cost.total.samples, profile.samples),
      ),
      span("figure optional", cost && cost.allocated_bytes > 0 && roundedBytes(cost.allocated_bytes)),
    ];
    const marks = tags.map((kind) =>
      element("a", { className: `tag ${kind.replace(" ", "-")}`, href: number.href, tabIndex: -1 }, kind),
    );
    const code = element("div", {}, highlighted(text), ...(remarks.length > 0 ? [remarkList(remarks)] : marks));
    const row = element(
      "div",
      { className: line === chosen ? "line chosen" : "line" },
      ...(figures ?? []),
      number,
      code,
    );
    if (profile && cost?.samples)
      row.style.background = `rgb(240 110 40 / ${0.05 + (0.35 * cost.samples) / profile.samples})`;
    made.append(row);
  }
  if (profile) {
    const titles = [
      span("figure", "time"),
      span("figure optional", "with calls"),
      span("figure optional", "allocated"),
    ];
    made.prepend(element("div", { className: "line titles" }, ...titles));
  }
  return made;
}

function sourceView() {
  const hottest = profile?.lines[0]?.file;
  const file =
    [place.get("file"), hottest, size.program].map((it) => files.find(({ path }) => path === it)).find(Boolean) ??
    files[0];
  if (query()) {
    const found = files.flatMap(({ path, lines }) =>
      lines.filter((it) => matches(it.text)).map((it) => ({ ...it, file: path })),
    );
    return [
      section(
        "Matching lines",
        table("matches", ["Line"], found, (it) => [quoted(it)]),
      ),
    ];
  }
  const menu = element("select", { id: "files", ariaLabel: "File", autocomplete: "off" });
  for (const { path } of files) menu.append(element("option", { value: path, selected: path === file.path }, path));
  menu.onchange = () => location.assign(address({ file: menu.value, line: null }));
  const levels = choices("remarks", place.get("remarks") ?? "one", {
    one: "Chosen line",
    costly: "Costly",
    all: "All",
  });
  return [
    element("nav", { className: "controls" }, menu, span("quiet", "Remarks"), span("choices", ...levels)),
    listing(file, file.lines, Number(place.get("line"))),
  ];
}
