// Which way of dispatching lifts keeps an office tower waiting least?
const FLOOR_TIME = 1.5;
const DOOR_TIME = 4;
const STEP_TIME = 0.75;
const FLOORS = 24;
const FLEET = [
  { name: "A" },
  { name: "B" },
  { name: "C", capacity: 16 },
  { name: "D", express: true, capacity: 8 },
  { name: "E", express: true },
];

function makeClock() {
  const heap = [];
  let now = 0;
  let booked = 0;

  const earlier = (a, b) => a.time < b.time || (a.time === b.time && a.order < b.order);

  function after(delay, action) {
    const entry = { time: now + delay, order: booked++, action };
    let at = heap.length;
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (!earlier(entry, heap[parent])) break;
      heap[at] = heap[parent];
      at = parent;
    }
    heap[at] = entry;
  }

  function take() {
    const first = heap[0];
    const last = heap.pop();
    if (heap.length === 0) return first;
    let at = 0;
    let child = 1;
    while (child < heap.length) {
      if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
      if (!earlier(heap[child], last)) break;
      heap[at] = heap[child];
      at = child;
      child = 2 * at + 1;
    }
    heap[at] = last;
    return first;
  }

  function run() {
    while (heap.length > 0) {
      const entry = take();
      now = entry.time;
      entry.action();
    }
  }

  return { after, run, now: () => now, events: () => booked };
}

function makeCar(clock, options) {
  const capacity = options.capacity ?? 10;
  const pace = options.express ? FLOOR_TIME / 2 : FLOOR_TIME;
  let level = 0;
  let heading = 0;
  let riders = [];
  let waiting = [];
  let travelled = 0;
  let stops = 0;

  const way = (person) => Math.sign(person.to - person.from);

  function wanted(direction) {
    return (
      riders.some((person) => (person.to - level) * direction > 0) ||
      waiting.some((person) => (person.from - level) * direction > 0)
    );
  }

  function unload() {
    const leaving = riders.filter((person) => person.to === level);
    if (leaving.length > 0) riders = riders.filter((person) => person.to !== level);
    leaving.forEach(options.onArrival);
    return leaving.length;
  }

  function load() {
    const before = riders.length;
    waiting = waiting.filter((person) => {
      if (person.from !== level || way(person) !== heading || riders.length >= capacity) return true;
      person.boarded = clock.now();
      riders.push(person);
      return false;
    });
    return riders.length - before;
  }

  function step() {
    let moved = unload() + load();
    if (!wanted(heading)) {
      heading = -heading;
      moved += load();
      if (!wanted(heading)) {
        heading = 0;
        return;
      }
    }
    if (moved > 0) stops++;
    clock.after(pace + (moved > 0 ? DOOR_TIME + moved * STEP_TIME : 0), () => {
      level += heading;
      travelled++;
      step();
    });
  }

  return {
    name: options.name,
    load: () => riders.length + waiting.length,
    distance: (to) => Math.abs(to - level),
    summary: () => `${options.name}: ${travelled} floors, ${stops} stops`,
    estimate(person) {
      const towards = heading === 0 || ((person.from - level) * heading >= 0 && way(person) === heading);
      const shared = waiting.some((other) => other.from === person.from && other.to === person.to);
      const delay = (riders.length + waiting.length) * DOOR_TIME;
      return Math.abs(person.from - level) * pace + delay + (towards ? 0 : 30) - (shared ? 10 : 0);
    },
    assign(person) {
      waiting.push(person);
      if (heading !== 0) return;
      heading = Math.sign(person.from - level) || way(person);
      clock.after(0.5, step);
    },
  };
}

function makeDice(start) {
  let state = start;
  function next() {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  }
  return { next, below: (n) => Math.floor(next() * n) };
}

function makeTally(label) {
  const buckets = new Array(120).fill(0);
  let count = 0;
  let sum = 0;
  let worst = 0;

  function percentile(share) {
    let seen = 0;
    return (
      5 *
      buckets.findIndex((n) => {
        seen += n;
        return seen >= count * share;
      })
    );
  }

  return {
    add(seconds) {
      count++;
      sum += seconds;
      worst = Math.max(worst, seconds);
      buckets[Math.min(Math.floor(seconds / 5), buckets.length - 1)]++;
    },
    report() {
      const mean = Math.round((sum / count) * 10) / 10;
      return `${label}: mean ${mean}, p50 ${percentile(0.5)}, p95 ${percentile(0.95)}, worst ${Math.round(worst)}`;
    },
  };
}

function cheapest(cars, cost) {
  let best = null;
  let lowest = Infinity;
  for (const car of cars) {
    const price = cost(car);
    if (price < lowest) {
      best = car;
      lowest = price;
    }
  }
  return best;
}

const policies = {
  estimate: (cars) => (person) => cheapest(cars, (car) => car.estimate(person)),
  lightest: (cars) => () => cheapest(cars, (car) => car.load()),
  nearest: (cars) => (person) => cheapest(cars, (car) => car.distance(person.from) + (car.load() > 12 ? FLOORS : 0)),
  rota(cars) {
    let turn = 0;
    return () => cars[turn++ % cars.length];
  },
};

function simulate(policy, people) {
  const clock = makeClock();
  const dice = makeDice(4242);
  const waits = makeTally("wait");
  const trips = makeTally("trip");
  let remaining = people;

  function onArrival(person) {
    waits.add(person.boarded - person.called);
    trips.add(clock.now() - person.called);
  }

  const cars = FLEET.map((spec) => makeCar(clock, { ...spec, onArrival }));
  const choose = policies[policy](cars);

  function journey() {
    const hour = Math.floor(clock.now() / 3600) % 10;
    const office = 1 + dice.below(FLOORS - 1);
    const chance = dice.next();
    if (chance < (hour < 2 ? 0.8 : 0.2)) return { from: 0, to: office };
    if (chance < (hour > 7 ? 0.9 : 0.5)) return { from: office, to: 0 };
    return { from: office, to: (office + 1 + dice.below(FLOORS - 1)) % FLOORS };
  }

  function arrive() {
    const person = journey();
    person.called = clock.now();
    choose(person).assign(person);
    remaining--;
    if (remaining > 0) clock.after(dice.next() * 9, arrive);
  }

  clock.after(0, arrive);
  clock.run();
  console.log(`${policy}: ${clock.events()} events in ${Math.round(clock.now() / 60)} minutes`);
  console.log(`  ${waits.report()}`);
  console.log(`  ${trips.report()}`);
  console.log(`  ${cars.map((car) => car.summary()).join("; ")}`);
}

const people = Number(process.argv[2] ?? 500);
for (const policy of Object.keys(policies)) simulate(policy, people);
