// The heading, and showing the view that the address names.

/** With fewer samples of time than this, shares mean little. */
const FEW_SAMPLES = 50;

/** @type {Record<string, [string, (width: number) => Child[]]>} */
const views = {};
if (profile && reports.flame) {
  const flame = reports.flame;
  views.overview = ["Overview", () => overview(profile)];
  views.flame = ["Flame graph", (width) => flameView(flame, width)];
}
views.size = ["Size", sizeView];
if (files.length > 0) views.source = ["Source", sourceView];

const search = /** @type {HTMLInputElement} */ (byId("search"));

function warnings() {
  const all = size.budgets
    .filter((it) => it.bytes > it.limit)
    .map((it) => `\`${it.part}\` is ${grouped(it.bytes - it.limit)} bytes over its budget.`);
  if (profile?.failure) all.push(`The program ended with ${profile.failure}, so this is not a whole run.`);
  if (profile && profile.samples < FEW_SAMPLES) {
    const problem = profile.samples
      ? `${profile.samples} samples are too few to trust the shares of time`
      : "The run was too short for any sample of time";
    all.push(`${problem}: give the program more work.`);
  }
  return all;
}

function showHeading() {
  const build = size.release === null ? "Executable" : size.release ? "Release build" : "Quick build";
  const facts = [`${build} for ${size.target}`, `${grouped(size.file_bytes)} bytes`];
  if (profile) {
    facts.push(
      `${profile.seconds.toFixed(2)} s in ${grouped(profile.samples)} samples`,
      `${roundedBytes(profile.allocated_bytes)} allocated`,
    );
    facts.push(`collector ${percent(profile.collector_samples, profile.samples)}`);
  }
  byId("title").textContent = size.program;
  byId("summary").textContent = facts.join(" · ");
  byId("warnings").replaceChildren(...warnings().map((text) => element("p", { role: "alert" }, ...prose(text))));
}

function show() {
  readPlace();
  const name = Object.keys(views).find((it) => it === place.get("view")) ?? Object.keys(views)[0];
  const [main, focused, [title, view]] = [byId("view"), document.activeElement, views[name]];
  const titles = Object.fromEntries(Object.entries(views).map(([name, [title]]) => [name, title]));
  document.title = `${size.program}: ${title}`;
  search.value = place.get("q") ?? "";
  byId("tabs").replaceChildren(...choices("view", name, titles));
  main.replaceChildren(element("div", {}, ...view(main.clientWidth)));
  // The keyboard goes on from where it was, or else from the top of the view.
  if (focused && !focused.isConnected) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
}

function revealChosenLine() {
  const chosen = document.querySelector(".chosen");
  const top = chosen?.getBoundingClientRect().top ?? 0;
  if (top < byId("bar").offsetHeight || top > 0.8 * innerHeight) chosen?.scrollIntoView({ block: "center" });
}

search.oninput = () => {
  history.replaceState(null, "", address({ q: search.value }));
  show();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.select();
});
addEventListener("hashchange", () => {
  const [view, file] = [place.get("view"), place.get("file")];
  show();
  if (view !== place.get("view") || file !== place.get("file")) scrollTo(0, 0);
  revealChosenLine();
});
addEventListener("resize", () => document.querySelector(".chart") && show());
showHeading();
show();
revealChosenLine();
