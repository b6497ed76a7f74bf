// Uses the pages that page.rs has made, as a person would: node visit.cjs chrome|firefox BROWSER DIRECTORY

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

/** @typedef {import("puppeteer-core").Page} Page */

const [kind, executablePath, directory] = process.argv.slice(2);
const VIEWS = ["overview", "flame", "size", "source"];

/** @param {string} name */
const report = (name) => JSON.parse(fs.readFileSync(path.join(directory, name), "utf8"));
/** @param {number} part @param {number} whole */
const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
/** @param {number} number */
const grouped = (number) => number.toLocaleString("en-US");

/** Whether `1.2 MB` is these bytes, rounded. @param {string} shown @param {number} bytes */
function assertRounded(shown, bytes) {
  const unit = 1000 ** ["B", "kB", "MB", "GB"].indexOf(shown.split(" ")[1]);
  assert(Math.abs(Number.parseFloat(shown) - bytes / unit) <= 0.0501, `${shown} is not ${bytes}`);
}

/** @param {Page} page @param {string} name */
async function open(page, name, place = "") {
  await page.goto("about:blank");
  await page.goto(`${pathToFileURL(path.join(directory, name))}${place}`);
}

/** @param {Page} page @param {string} selector */
const texts = (page, selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent ?? ""));

/** @param {Page} page @param {string} id */
const rows = (page, id) =>
  page.$$eval(`#${id} tbody tr`, (all) => all.map((row) => [...row.children].map((it) => it.textContent ?? "")));

/** Does what changes the address, and waits for the page to follow. @param {Page} page @param {() => Promise<unknown>} act */
async function going(page, act) {
  await page.evaluate(() => {
    document.body.dataset.waiting = "";
    addEventListener("hashchange", () => delete document.body.dataset.waiting, { once: true });
  });
  await act();
  await page.waitForSelector("body:not([data-waiting])");
}

/** @param {Page} page @param {string} selector @param {string} start */
async function click(page, selector, start) {
  const index = (await texts(page, selector)).findIndex((text) => text.startsWith(start));
  assert(index >= 0, `no ${selector} starts with ${start}`);
  const target = (await page.$$(selector))[index];
  await target.evaluate((it) => it.scrollIntoView({ block: "center" }));
  // A box's children cover its middle.
  await going(page, () => target.click({ offset: { x: 4, y: 6 } }));
}

/** @param {Page} page @param {number} steps */
const travel = (page, steps) => going(page, () => page.evaluate((steps) => history.go(steps), steps));

/** @param {Page} page */
async function profileFiguresAreThoseOfTheJson(page) {
  /** @type {Profile & { stacks: (Cost & { frames: string[][] })[] }} */
  const profile = report("profile.json");
  await open(page, "profile.html");
  assert.deepEqual(await texts(page, "#warnings p"), []);
  assert(
    (await texts(page, "#summary"))[0].includes(
      `${profile.seconds.toFixed(2)} s in ${grouped(profile.samples)} samples`,
    ),
  );
  assert(profile.findings.length > 0);
  assert.deepEqual(
    await texts(page, "#findings .share b"),
    profile.findings.map((it) => `${(100 * it.share).toFixed(0)}%`),
  );
  assert.deepEqual(
    await texts(page, "#findings dd:last-child"),
    profile.findings.map((it) => it.fix.replaceAll("`", "")),
  );
  const lines = profile.lines.filter((it) => it.samples + it.allocated_bytes > 0);
  assert.equal((await rows(page, "lines")).length, lines.length);
  for (const [index, [time, bytes, line]] of (await rows(page, "lines")).entries()) {
    assert.deepEqual(
      [time, line],
      [
        percent(lines[index].samples, profile.samples),
        `${lines[index].file}:${lines[index].line} ${lines[index].text}`,
      ],
    );
    assertRounded(bytes, lines[index].allocated_bytes);
  }
  const functions = profile.functions.map((it) => [
    percent(it.samples, profile.samples),
    percent(it.total.samples, profile.samples),
    it.name,
  ]);
  assert.deepEqual(
    (await rows(page, "functions")).map(([own, total, , name]) => [own, total, name]),
    functions,
  );
  const live = profile.lines
    .map((it) => it.live_bytes)
    .filter(Boolean)
    .sort((a, b) => b - a);
  const held = await rows(page, "live");
  assert(live.length > 0 && held.length === live.length);
  for (const [index, [bytes]] of held.entries()) assertRounded(bytes, live[index]);

  await click(page, "#tabs a", "Flame");
  const boxes = await page.$$eval("#flame a.box", (all) =>
    all.map((it) => ({ label: it.ariaLabel ?? "", depth: Number.parseInt(it.style.top, 10) / 20 })),
  );
  /** @type {string[]} */
  const frames = [];
  for (const { label, depth } of boxes.slice(1)) {
    frames.splice(depth - 1, frames.length, label.slice(0, label.lastIndexOf(": ")));
    const beneath = profile.stacks.filter((it) => frames.every((name, index) => it.frames[index]?.[0] === name));
    const samples = beneath.reduce((sum, it) => sum + it.samples, 0);
    assert(label.includes(`: ${percent(samples, profile.samples)}, ${grouped(samples)} samples`), label);
  }
  assert(boxes.length > 4);

  await click(page, "#tabs a", "Source");
  const shares = profile.lines
    .filter((it) => it.file === profile.lines[0].file && it.samples > 0)
    .sort((a, b) => a.line - b.line);
  const shown = await texts(page, ".line:not(.titles) .figure:first-child");
  assert.deepEqual(
    shown.filter(Boolean),
    shares.map((it) => percent(it.samples, profile.samples)),
  );
}

/** Goes down the treemap's table to every entry. @param {Page} page */
async function sizeFiguresAreThoseOfTheJson(page) {
  const size = report("size.json");
  for (const name of ["size.html", "profile.html"]) {
    await open(page, name, "#view=size&all=parts");
    const seen = await page.evaluate(async () => {
      /** @type {[number, string[]][]} */
      const seen = [];
      const pending = [{ depth: 0, hash: location.hash }];
      for (const { depth, hash } of pending) {
        // Browsers limit how often a page may change its address, so only the larger functions are opened.
        if (depth > 0) {
          location.replace(`${hash}&all=parts`);
          await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
        }
        for (const row of document.querySelectorAll("#parts tbody tr")) {
          seen.push([depth, [...row.children].map((it) => it.textContent ?? "")]);
          const inner = row.querySelector("a")?.hash;
          if (inner?.includes("zoom") && (depth < 2 || pending.length < 70))
            pending.push({ depth: depth + 1, hash: inner });
        }
      }
      return seen;
    });
    assert(seen.length > 150);
    for (const [depth, [share, bytes, retained, name]] of seen) {
      const entry = size.tables[depth].entries.find((/** @type {Branch} */ it) => it.name === name);
      assert.deepEqual(
        [name, share, bytes, retained],
        [name, percent(entry.bytes, size.file_bytes), grouped(entry.bytes), grouped(entry.retained_bytes)],
      );
    }
  }
  await open(page, "size.html");
  assert.deepEqual(await texts(page, "#warnings p"), [
    `total is ${grouped(size.file_bytes - 1000)} bytes over its budget.`,
  ]);
  assert.deepEqual(await rows(page, "budgets"), [
    [grouped(size.file_bytes), "1,000", `${grouped(size.file_bytes - 1000)} over`, "total"],
  ]);
  const changes = size.comparison.modules
    .slice(0, 15)
    .map((/** @type {SizeChange} */ it) => [grouped(it.bytes_before), grouped(it.bytes_after), it.name]);
  assert.deepEqual(
    (await rows(page, "module-changes")).map((row) => row.slice(1)),
    changes,
  );
}

/** @param {Page} page */
async function theAddressKeepsTheView(page) {
  await open(page, "profile.html", "#view=size");
  await click(page, "#treemap .group", "(runtime)");
  await click(page, "#parts a", "(runtime) heap");
  await page.reload();
  assert.deepEqual(await texts(page, "#trail a"), ["image", "(runtime)", "heap"]);
  await travel(page, -1);
  assert.deepEqual(await texts(page, "#trail a"), ["image", "(runtime)"]);

  await click(page, "#tabs a", "Source");
  const shown = async () => [
    await page.$eval("select", (menu) => menu.value),
    (await texts(page, ".line > div > code"))[0],
  ];
  const first = await shown();
  await going(page, () => page.select("select", "<img src=x>.cm"));
  assert.deepEqual(await shown(), ["<img src=x>.cm", "return {n: 1}"]);
  await travel(page, -1);
  assert.deepEqual(await shown(), first);
  await travel(page, 1);
  assert.deepEqual(await shown(), ["<img src=x>.cm", "return {n: 1}"]);
}

/** @param {Page} page */
async function aFrameOpensItsSourceAndRemarksComeOnDemand(page) {
  await open(page, "profile.html", "#view=flame");
  await click(page, "#flame .box", "label");
  assert((await texts(page, "#excerpt code"))[0].startsWith("function label"));
  await click(page, "#excerpt h2 a", "main.ce:");
  assert((await texts(page, ".chosen code"))[0].startsWith("function label"));
  assert.equal((await texts(page, ".remarks")).length, 1);
  await click(page, ".choices a", "All");
  assert((await texts(page, ".remarks")).length > 3);

  await open(page, "line.html");
  assert.deepEqual(await texts(page, ".chosen .line-number"), ["2"]);
  assert((await texts(page, ".chosen .tag")).includes("allocates"));
  let presses = 0;
  for (; presses < 10 && !(await page.$("select:focus")); presses++) await page.keyboard.press("Tab");
  assert(presses < 10, "the file menu is far away");
}

/** @param {Page} page */
async function searchFindsInEveryView(page) {
  await open(page, "profile.html");
  await page.keyboard.type("/label");
  assert.deepEqual(
    (await rows(page, "functions")).map((row) => row[3]),
    ["label main.ce:2"],
  );
  await open(page, "profile.html", "#view=flame&q=label");
  assert.match((await texts(page, "#matched"))[0], /^[1-9][\d.]*% matches/);
  assert((await texts(page, ".box:not(.faded)")).every((text) => text === "" || text.startsWith("label")));
  await open(page, "profile.html", "#view=size&q=collect_before");
  assert.equal((await rows(page, "parts")).length, 1);
  await open(page, "profile.html", "#view=source&q={n:");
  assert.deepEqual(await rows(page, "matches"), [["<img src=x>.cm:1 return {n: 1}"]]);
}

/** @param {Page} page */
async function everythingFitsAndTextStaysText(page) {
  for (const width of [360, 1200]) {
    await page.setViewport({ width, height: 800 });
    for (const view of VIEWS) {
      await open(page, "profile.html", `#view=${view}&remarks=all`);
      const faults = await page.evaluate(() => ({
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        cut: [...document.querySelectorAll(".box")].filter((it) => it.textContent && it.scrollWidth > it.clientWidth)
          .length,
        images: document.images.length,
      }));
      assert.deepEqual(faults, { overflow: 0, cut: 0, images: 0 }, `${view} at ${width}`);
    }
  }
  assert((await texts(page, ".line > div > code")).some((text) => text.includes("</script><!--<img src=x")));
}

/** @param {Page} page */
async function aBadRunSaysSo(page) {
  await open(page, "crash.html");
  const [failure, brevity] = await texts(page, "#warnings p");
  assert.match(failure, /ended with exit status: 1/);
  assert.match(brevity, /give the program more work/);
  await click(page, "#tabs a", "Flame");
  await open(page, "executable.html");
  assert.deepEqual(await texts(page, "#tabs a"), ["Size"]);
  assert((await rows(page, "parts")).some((row) => row[3] === "(program)"));
}

async function main() {
  // Chromium's sandbox does not start as root.
  const args =
    kind === "chrome"
      ? [
          "--disable-gpu",
          "--disable-quic",
          "--disable-component-update",
          ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
        ]
      : [];
  const browser = await puppeteer.launch({
    browser: kind === "chrome" ? "chrome" : "firefox",
    executablePath,
    args,
    timeout: 120_000,
  });
  try {
    const page = await browser.newPage();
    /** @type {unknown[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.setViewport({ width: 1200, height: 800 });
    await profileFiguresAreThoseOfTheJson(page);
    await theAddressKeepsTheView(page);
    await aFrameOpensItsSourceAndRemarksComeOnDemand(page);
    await searchFindsInEveryView(page);
    await everythingFitsAndTextStaysText(page);
    await aBadRunSaysSo(page);
    await sizeFiguresAreThoseOfTheJson(page);
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
}

main();
