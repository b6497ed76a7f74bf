// What a profile found: the changes worth making, then the hottest lines and functions, and what stayed in memory.

/** @param {Profile["findings"][number]} finding */
function findingCard(finding) {
  const { share, allocated_bytes: bytes, why, fix, cause, other_lines: others } = finding;
  /** @param {string} title @param {Child[]} words */
  const entry = (title, ...words) => [element("dt", {}, title), element("dd", {}, ...words)];
  const entries = [
    entry("Why", ...prose(why)),
    cause ? entry("From", causeOf(cause)) : [],
    others.length > 0 ? entry("Also", ...others.flatMap(([file, line]) => [sourceLink(file, line), " "])) : [],
    entry("Fix", ...prose(fix)),
  ];
  return element(
    "li",
    {},
    element(
      "div",
      { className: "share" },
      element("b", {}, `${(100 * share).toFixed(0)}%`),
      "of the time",
      bytes > 0 && span("", roundedBytes(bytes)),
    ),
    element("div", {}, quoted(finding), element("dl", {}, ...entries.flat())),
  );
}

/** @param {NonNullable<Profile["comparison"]>} comparison */
function timeChanges({ total, functions, lines }) {
  /** @param {TimeChange} change */
  const cells = ({ name, seconds: [before, after], allocated_bytes: bytes }) => [
    span(after > before ? "worse" : "better", `${after >= before ? "+" : ""}${(after - before).toFixed(3)} s`),
    `${before.toFixed(3)} s`,
    `${after.toFixed(3)} s`,
    bytes.map(roundedBytes).join(" to "),
    name,
  ];
  const titles = ["Change", "Before?", "After", "Allocated?"];
  return section(
    "Since the baseline",
    table(
      "function-changes",
      [...titles, "Function"],
      [total, ...functions].filter((it) => matches(it.name)),
      cells,
    ),
    table(
      "line-changes",
      [...titles, "Line"],
      lines.filter((it) => matches(it.name)),
      cells,
    ),
  );
}

/** @param {Profile} profile @param {Moment} peak */
function liveMemory({ memory: { earlier, history }, lines, seconds }, peak) {
  const chart = element("div", { className: "history", role: "img", ariaLabel: "Live memory over time" });
  const end = Math.max(seconds, history[history.length - 1].seconds);
  const corners = history.map((it) => `${(100 * it.seconds) / end}% ${100 - (100 * it.live_bytes) / peak.live_bytes}%`);
  chart.style.clipPath = `polygon(0 100%, ${corners.join()}, ${corners[corners.length - 1].split(" ")[0]} 100%)`;
  const holders = lines
    .filter((it) => it.live_bytes > 0 && matches(it.file, it.text))
    .sort((a, b) => b.live_bytes - a.live_bytes);
  const since = earlier ? ` Growth is since ${earlier.seconds.toFixed(2)} s.` : "";
  return section(
    "Live memory",
    element(
      "p",
      {},
      `About ${roundedBytes(peak.live_bytes)} were in use at the peak, after ${peak.seconds.toFixed(2)} s.${since}`,
    ),
    history.length > 2 && element("div", { className: "frame" }, chart),
    table("live", ["Live", "Growth?", "Allocated at"], holders, (it) => [
      roundedBytes(it.live_bytes),
      earlier &&
        (it.live_bytes < it.earlier_live_bytes ? "-" : "+") +
          roundedBytes(Math.abs(it.live_bytes - it.earlier_live_bytes)),
      quoted(it),
    ]),
  );
}

/** @param {Profile} profile */
function overview(profile) {
  const { samples, comparison, memory } = profile;
  const findings = profile.findings.filter((it) => matches(it.file, it.text, it.why));
  const lines = profile.lines.filter((it) => it.samples + it.allocated_bytes > 0 && matches(it.file, it.text));
  const functions = profile.functions.filter((it) => matches(it.name));
  return [
    comparison && timeChanges(comparison),
    findings.length > 0 && section("What costs most", element("ol", { id: "findings" }, ...findings.map(findingCard))),
    section(
      "Hottest lines",
      table("lines", ["Time", "Allocated?", "Line"], lines, (it) => [
        bar(it.samples, samples),
        roundedBytes(it.allocated_bytes),
        quoted(it),
      ]),
    ),
    section(
      "Functions",
      table("functions", ["Time", "With calls", "Allocated?", "Function"], functions, (it) => [
        bar(it.samples, samples),
        percent(it.total.samples, samples),
        roundedBytes(it.allocated_bytes),
        sourceLink(it.file, it.line, it.name),
      ]),
    ),
    memory.peak && memory.peak.live_bytes > 0 && liveMemory(profile, memory.peak),
  ];
}
