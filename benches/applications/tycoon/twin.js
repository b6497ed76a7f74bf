// Simulates N ticks of a railway game in which four companies run trains over a shared network.
"use strict";

const KINDS = ["passengers", "passengers", "mail", "coal"];
const TRAIN_PRICE = 4000;
const MAX_FLEET = 14;

class Rng {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = (this.state * 48271) % 2147483647;
    return this.state % n;
  }
  pick(list) { return list[this.below(list.length)]; }
}

class Station {
  constructor(name, x, y) {
    this.name = name;
    this.position = { x, y };
    this.tracks = [];
    this.waiting = [];
    this.served = 0;
  }
  connect(track) { this.tracks.push(track); }
  offer(load) { this.waiting.push(load); }
  receive(load) { this.served += load.amount; }
  collect(wanted) {
    const taken = [];
    const left = [];
    for (const load of this.waiting) (wanted(load) ? taken : left).push(load);
    this.waiting = left;
    return taken;
  }
  expire(before) {
    const count = this.waiting.length;
    this.waiting = this.waiting.filter((load) => load.created >= before);
    return count - this.waiting.length;
  }
}

function distance(a, b) {
  const dx = b.position.x - a.position.x;
  const dy = b.position.y - a.position.y;
  return Math.sqrt(dx * dx + dy * dy);
}

class Track {
  constructor(a, b) {
    this.a = a;
    this.b = b;
    this.miles = Math.ceil(distance(a, b)) + 1;
    this.occupants = 0;
    this.wear = 0;
  }
  other(station) { return station === this.a ? this.b : this.a; }
  get speedLimit() { return this.wear > 400 ? 4 : 12; }
  enter() {
    if (this.occupants >= 2) return false;
    this.occupants++;
    return true;
  }
  leave(weight) {
    this.occupants--;
    this.wear += weight;
  }
  repair() {
    if (this.wear < 500) return 0;
    this.wear = 0;
    return this.miles * 3;
  }
}

class Network {
  constructor(rng, size) {
    this.stations = Array.from({ length: size }, (_, i) => new Station(`S${i}`, rng.below(200), rng.below(200)));
    this.tracks = [];
    this.stations.forEach((station, i) => {
      const nearest = this.stations.slice(0, i).sort((a, b) => distance(station, a) - distance(station, b));
      for (const other of nearest.slice(0, 2)) this.link(station, other);
    });
  }
  link(a, b) {
    const track = new Track(a, b);
    a.connect(track);
    b.connect(track);
    this.tracks.push(track);
  }
  // The shortest way, as a list of {track, to}.
  route(from, to) {
    let current = { station: from, miles: 0, track: null, previous: null };
    const best = new Map([[from, current]]);
    const open = [current];
    while (open.length > 0) {
      open.sort((a, b) => b.miles - a.miles);
      current = open.pop();
      if (current.station === to) break;
      for (const track of current.station.tracks) {
        const next = track.other(current.station);
        const miles = current.miles + track.miles;
        const known = best.get(next);
        if (known && known.miles <= miles) continue;
        const entry = { station: next, miles, track, previous: current };
        best.set(next, entry);
        open.push(entry);
      }
    }
    const legs = [];
    for (; current.previous; current = current.previous) legs.push({ track: current.track, to: current.station });
    return legs.reverse();
  }
}

class Train {
  constructor({ stops }, company, world) {
    this.stops = stops;
    this.company = company;
    this.world = world;
    this.station = stops[0];
    this.stop = 0;
    this.legs = [];
    this.leg = 0;
    this.progress = null;
    this.dwell = 0;
    this.cargo = [];
    this.miles = 0;
  }
  get kind() { return "local"; }
  get speed() { return 6; }
  get capacity() { return 60; }
  get runningCost() { return 2; }
  get aboard() { return this.cargo.reduce((sum, load) => sum + load.amount, 0); }
  accepts(load) { return load.kind !== "coal"; }
  fare(load, now) { return load.amount * Math.ceil(distance(load.from, load.to) / 10); }
  tick(now) {
    this.company.spend(this.runningCost, "running");
    if (this.dwell > 0) this.dwell--;
    else if (this.leg >= this.legs.length) this.callAtStation(now);
    else this.move();
  }
  callAtStation(now) {
    const { station } = this;
    for (const load of this.cargo.filter((load) => load.to === station)) {
      station.receive(load);
      this.company.earn(this.fare(load, now), load.kind);
    }
    this.cargo = this.cargo.filter((load) => load.to !== station);
    let room = this.capacity - this.aboard;
    this.cargo = this.cargo.concat(station.collect((load) => {
      if (load.amount > room || !this.accepts(load) || !this.stops.includes(load.to)) return false;
      room -= load.amount;
      return true;
    }));
    this.stop = (this.stop + 1) % this.stops.length;
    this.legs = this.world.route(station, this.stops[this.stop]);
    this.leg = 0;
    this.dwell = 3;
  }
  move() {
    const { track, to } = this.legs[this.leg];
    if (this.progress === null) {
      if (!track.enter()) return this.company.noteDelay();
      this.progress = 0;
    }
    this.progress += Math.min(this.speed, track.speedLimit);
    if (this.progress < track.miles) return;
    track.leave(1 + Math.floor(this.aboard / 20));
    this.miles += track.miles;
    this.station = to;
    this.progress = null;
    this.leg++;
  }
}

class Express extends Train {
  get kind() { return "express"; }
  get speed() { return 11; }
  get runningCost() { return 5; }
  accepts(load) { return load.kind === "passengers"; }
  fare(load, now) { return super.fare(load, now) * (now - load.created < 80 ? 3 : 2); }
}

class Freight extends Train {
  sinceService = 0;
  get kind() { return "freight"; }
  get capacity() { return 200; }
  get speed() { return this.aboard > 100 ? 3 : 5; }
  accepts(load) { return load.kind !== "passengers"; }
  tick(now) {
    this.sinceService++;
    if (this.sinceService <= 300) return super.tick(now);
    this.company.spend(15, "service");
    if (this.sinceService >= 310) this.sinceService = 0;
  }
}

const TRAIN_TYPES = [Train, Express, Freight];
const showTotals = (totals) => [...totals.keys()].sort().map((key) => `${key}=${totals.get(key)}`).join(" ");

class Company {
  constructor(name, world, rng) {
    this.name = name;
    this.world = world;
    this.rng = rng;
    this.fleet = [];
    this.ledger = new Map();
    this.cash = 20000;
    this.delays = 0;
  }
  earn(amount, account) {
    this.cash += amount;
    this.ledger.set(account, (this.ledger.get(account) ?? 0) + amount);
  }
  spend(amount, account) { this.earn(-amount, account); }
  noteDelay() { this.delays++; }
  invest() {
    if (this.cash < TRAIN_PRICE || this.fleet.length >= MAX_FLEET) return;
    const stops = Array.from({ length: 6 }, () => this.rng.pick(this.world.stations));
    const Type = this.rng.pick(TRAIN_TYPES);
    this.fleet.push(new Type({ stops }, this, this.world));
    this.spend(TRAIN_PRICE, "trains");
  }
  tick(now) {
    for (const train of this.fleet) train.tick(now);
  }
  report() {
    return `${this.name}: cash ${this.cash}, trains ${this.fleet.length}, delays ${this.delays}, ${showTotals(this.ledger)}`;
  }
}

const ticks = Number(process.argv[2]);
const rng = new Rng(1830);
const world = new Network(rng, 24);
const companies = ["Northern", "Pacific", "Midland", "Coastal"].map((name) => new Company(name, world, rng));
let expired = 0;

function createLoad(now) {
  const from = rng.pick(world.stations);
  const to = rng.pick(world.stations);
  if (from !== to) from.offer({ from, to, kind: rng.pick(KINDS), amount: 1 + rng.below(20), created: now });
}

function step(now) {
  for (let i = 0; i < 3; i++) createLoad(now);
  for (const company of companies) company.tick(now);
  if (now % 50 !== 0) return;
  for (const company of companies) company.invest();
  for (const station of world.stations) expired += station.expire(now - 200);
  world.tracks.forEach((track, index) => companies[index % companies.length].spend(track.repair(), "track"));
}

for (let tick = 0; tick < ticks; tick++) step(tick);

const mileage = new Map();
for (const company of companies) {
  console.log(company.report());
  for (const train of company.fleet) mileage.set(train.kind, (mileage.get(train.kind) ?? 0) + train.miles);
}
const [busiest] = [...world.stations].sort((a, b) => b.served - a.served);
console.log(`miles ${showTotals(mileage)}`);
console.log(`busiest ${busiest.name} with ${busiest.served}, expired ${expired}`);
