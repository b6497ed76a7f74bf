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

class Heap {
  constructor(before) {
    this.items = [];
    this.before = before;
  }
  size() { return this.items.length; }
  add(item) {
    const items = this.items;
    let at = items.length;
    items.push(item);
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (!this.before(item, items[parent])) break;
      items[at] = items[parent];
      at = parent;
    }
    items[at] = item;
  }
  take() {
    const items = this.items;
    const first = items[0];
    const last = items.pop();
    const count = items.length;
    if (count === 0) return first;
    let at = 0;
    let child = 1;
    while (child < count) {
      if (child + 1 < count && this.before(items[child + 1], items[child])) child++;
      if (!this.before(items[child], last)) break;
      items[at] = items[child];
      at = child;
      child = 2 * at + 1;
    }
    items[at] = last;
    return first;
  }
}

class Queue {
  front = [];
  back = [];
  size() { return this.front.length + this.back.length; }
  add(item) { this.back.push(item); }
  take() {
    if (this.front.length === 0) {
      this.front = this.back.reverse();
      this.back = [];
    }
    return this.front.pop();
  }
}

const BUCKETS = 600;

class Tally {
  count = 0;
  total = 0;
  worst = 0;
  buckets = new Array(BUCKETS).fill(0);
  add(seconds) {
    this.count++;
    this.total += seconds;
    if (seconds > this.worst) this.worst = seconds;
    this.buckets[Math.min(Math.floor(seconds / 60), BUCKETS - 1)] += 1;
  }
  percentile(percent) {
    let seen = 0;
    let minute = 0;
    for (; minute < BUCKETS; minute++) {
      seen += this.buckets[minute];
      if (seen * 100 >= this.count * percent) break;
    }
    return minute;
  }
  describe() {
    if (this.count === 0) return "none";
    const mean = Math.floor(this.total / this.count);
    return `n=${this.count} mean=${mean}s p50=${this.percentile(50)}m p95=${this.percentile(95)}m worst=${this.worst}s`;
  }
}

const HOUR = 3600;
const ARRIVALS_BY_HOUR = [4, 3, 3, 2, 2, 3, 5, 8, 11, 13, 14, 13, 12, 12, 11, 11, 12, 13, 14, 13, 11, 9, 7, 5];
const PLANS = [
  { name: "lean", nurses: 2, doctors: 4, benches: 2, scanners: 1 },
  { name: "usual", nurses: 2, doctors: 5, benches: 3, scanners: 2 },
  { name: "winter", nurses: 3, doctors: 7, benches: 3, scanners: 2 },
];

class Station {
  constructor(name, staff, waiting) {
    this.name = name;
    this.staff = staff;
    this.waiting = waiting;
    this.busy = 0;
    this.worked = 0;
    this.waits = new Tally();
  }
  enter(clinic, patient) {
    patient.queuedAt = clinic.now;
    if (this.busy < this.staff) this.begin(clinic, patient);
    else this.waiting.add(patient);
  }
  begin(clinic, patient) {
    const seconds = this.duration(clinic.random, patient);
    this.busy++;
    this.worked += seconds;
    this.waits.add(clinic.now - patient.queuedAt);
    clinic.schedule(seconds, new Finish(this, patient));
  }
  release(clinic) {
    this.busy--;
    while (this.waiting.size() > 0) {
      const patient = this.waiting.take();
      if (!patient.givesUp(clinic.now)) {
        this.begin(clinic, patient);
        return;
      }
      clinic.discharge(patient, "walked out");
    }
  }
}

class Triage extends Station {
  duration(random) { return random.between(180, 480); }
  route(clinic, patient) {
    const roll = clinic.random.below(100);
    patient.urgency = roll < 4 ? 1 : roll < 20 ? 2 : roll < 60 ? 3 : 4;
    return clinic.doctors;
  }
}

class Doctors extends Station {
  duration(random, patient) {
    return patient.seen ? random.between(200, 600) : random.between(400, 900) + (4 - patient.urgency) * 300;
  }
  route(clinic, patient) {
    if (patient.seen) return null;
    patient.seen = true;
    if (clinic.random.chance(0.4)) patient.tests.push(clinic.lab);
    if (clinic.random.chance(0.2)) patient.tests.push(clinic.imaging);
    return patient.tests.pop();
  }
}

class Test extends Station {
  route(clinic, patient) { return patient.tests.pop() ?? clinic.doctors; }
}

class Lab extends Test {
  duration(random) { return random.between(600, 1800); }
}

class Imaging extends Test {
  duration(random, patient) { return random.between(500, patient.age > 70 ? 1900 : 1400); }
}

class Patient {
  constructor(id, age, patience, arrivedAt) {
    this.id = id;
    this.age = age;
    this.patience = patience;
    this.arrivedAt = arrivedAt;
    this.queuedAt = arrivedAt;
    this.urgency = 3;
    this.seen = false;
    this.tests = [];
  }
  givesUp(now) { return !this.seen && this.urgency > 2 && now - this.arrivedAt > this.patience; }
}

class Arrival {
  at = 0;
  serial = 0;
  fire(clinic) {
    const random = clinic.random;
    const patient = new Patient(++clinic.patients, random.between(1, 95), random.between(HOUR, 4 * HOUR), clinic.now);
    const gap = random.below((2 * HOUR) / ARRIVALS_BY_HOUR[Math.floor(clinic.now / HOUR) % 24]);
    clinic.triage.enter(clinic, patient);
    if (clinic.now + gap < clinic.closesAt) clinic.schedule(gap, new Arrival());
  }
}

class Finish {
  at = 0;
  serial = 0;
  constructor(station, patient) {
    this.station = station;
    this.patient = patient;
  }
  fire(clinic) {
    const patient = this.patient;
    const next = this.station.route(clinic, patient);
    this.station.release(clinic);
    if (next) next.enter(clinic, patient);
    else clinic.discharge(patient, patient.urgency === 1 || (patient.urgency === 2 && patient.age > 60) ? "admitted" : "went home");
  }
}

class Census {
  at = 0;
  serial = 0;
  fire(clinic) {
    const waiting = clinic.stations.reduce((sum, station) => sum + station.waiting.size(), 0);
    clinic.mostWaiting = Math.max(clinic.mostWaiting, waiting);
    if (clinic.now < clinic.closesAt) clinic.schedule(HOUR / 2, this);
  }
}

const sooner = (a, b) => a.at < b.at || (a.at === b.at && a.serial < b.serial);
const sicker = (a, b) => a.urgency < b.urgency || (a.urgency === b.urgency && a.id < b.id);

class Clinic {
  constructor(plan, days) {
    this.triage = new Triage("triage", plan.nurses, new Queue());
    this.doctors = new Doctors("doctors", plan.doctors, new Heap(sicker));
    this.lab = new Lab("lab", plan.benches, new Queue());
    this.imaging = new Imaging("imaging", plan.scanners, new Heap(sicker));
    this.stations = [this.triage, this.doctors, this.lab, this.imaging];
    this.random = makeRng(2027);
    this.events = new Heap(sooner);
    this.now = 0;
    this.closesAt = days * 24 * HOUR;
    this.scheduled = 0;
    this.patients = 0;
    this.mostWaiting = 0;
    this.outcomes = {};
    this.stays = Array.from({ length: 4 }, () => new Tally());
  }
  schedule(delay, event) {
    event.at = this.now + delay;
    event.serial = this.scheduled++;
    this.events.add(event);
  }
  discharge(patient, outcome) {
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
    this.stays[patient.urgency - 1].add(this.now - patient.arrivedAt);
  }
  run() {
    this.schedule(0, new Arrival());
    this.schedule(0, new Census());
    while (this.events.size() > 0) {
      const event = this.events.take();
      this.now = event.at;
      event.fire(this);
    }
  }
}

for (const plan of PLANS) {
  const clinic = new Clinic(plan, Number(process.argv[2]));
  clinic.run();
  console.log(`${plan.name}: ${clinic.patients} patients, ${clinic.scheduled} events, at most ${clinic.mostWaiting} waiting`);
  for (const station of clinic.stations) {
    const busy = Math.floor((100 * station.worked) / (station.staff * clinic.now));
    console.log(`  ${station.name}: ${busy}% busy, ${station.waits.describe()}`);
  }
  clinic.stays.forEach((stays, level) => console.log(`  urgency ${level + 1}: ${stays.describe()}`));
  for (const outcome of Object.keys(clinic.outcomes).sort()) console.log(`  ${outcome}: ${clinic.outcomes[outcome]}`);
}
