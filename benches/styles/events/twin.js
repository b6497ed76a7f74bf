const DEFAULTS = { retries: 1, weight: 1.5 };
let state = 7;
const below = (n) => (state = (state * 48271) % 2147483647) % n;

function makeEvent(id) {
  const roll = below(8);
  const event = roll < 3 ? { kind: "click", id, x: below(800), y: below(600) }
    : roll < 5 ? { kind: "purchase", id, amount: below(10000) / 4 }
    : roll < 7 ? { kind: "scroll", id, delta: below(200) - 100 }
    : { kind: "error", id, message: "timeout" };
  if (below(3) === 0) event.user = { name: "ann", level: below(5) };
  if (below(5) === 0) event.retries = below(4);
  if (below(7) === 0) event.tags = ["mobile", "beta"];
  return event;
}

function score(event) {
  const full = { ...DEFAULTS, ...event };
  let points = full.weight * full.retries + (event.user?.level ?? 0) + (event.tags?.length ?? 0);
  if (event.kind === "click") points += event.x + event.y;
  else if (event.kind === "purchase") points += event.amount;
  else if (event.delta !== undefined) points += Math.abs(event.delta);
  return points;
}

const totals = {};
for (let batch = 0; batch < Number(process.argv[2]); batch++) {
  const events = [];
  for (let id = 0; id < 10000; id++) events.push(makeEvent(id));
  for (const event of events) totals[event.kind] = (totals[event.kind] ?? 0) + score(event);
}
console.log(`${totals.click} ${totals.error} ${totals.purchase} ${totals.scroll}`);
