// Runs N steps of a pachinko machine: discs fall past shelves and bumpers into bins, and are dropped again.
"use strict";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Vectors are never changed: each operation gives a new one.
class Vec {
  static zero = new Vec(0, 0);
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
  add(other) { return new Vec(this.x + other.x, this.y + other.y); }
  sub(other) { return new Vec(this.x - other.x, this.y - other.y); }
  scale(factor) { return new Vec(this.x * factor, this.y * factor); }
  dot(other) { return this.x * other.x + this.y * other.y; }
  cross(other) { return this.x * other.y - this.y * other.x; }
  perpendicular() { return new Vec(-this.y, this.x); }
  magnitude() { return Math.sqrt(this.dot(this)); }
  clamp(low, high) { return new Vec(clamp(this.x, low.x, high.x), clamp(this.y, low.y, high.y)); }
}

const CELL_SIZE = 4;
const ITERATIONS = 3;
const FRICTION = 0.3;

class Grid {
  cells = new Map();
  eachKey(body, visit) {
    const low = body.position.sub(body.extent);
    const high = body.position.add(body.extent);
    for (let column = Math.floor(low.x / CELL_SIZE); column <= Math.floor(high.x / CELL_SIZE); column++) {
      for (let row = Math.floor(low.y / CELL_SIZE); row <= Math.floor(high.y / CELL_SIZE); row++) visit(`${column},${row}`);
    }
  }
  insert(body) {
    this.eachKey(body, (key) => {
      if (!this.cells.has(key)) this.cells.set(key, []);
      this.cells.get(key).push(body);
    });
  }
  near(body) {
    const found = [];
    this.eachKey(body, (key) => {
      for (const other of this.cells.get(key) ?? []) {
        if (!found.includes(other)) found.push(other);
      }
    });
    return found;
  }
}

class Body {
  constructor({ position = Vec.zero, extent, bounce, sensor = false, onCollide = null }) {
    this.position = position;
    this.extent = extent;
    this.bounce = bounce;
    this.sensor = sensor;
    this.onCollide = onCollide;
    this.velocity = Vec.zero;
    this.spin = 0;
    this.inverseMass = 0;
    this.inverseInertia = 0;
  }
  velocityAt(arm) { return this.velocity.add(arm.perpendicular().scale(this.spin)); }
  applyImpulse(impulse, arm) {
    this.velocity = this.velocity.add(impulse.scale(this.inverseMass));
    this.spin += arm.cross(impulse) * this.inverseInertia;
  }
}

// Each shape says how a disc touches it: the normal points away from the disc.
class Disc extends Body {
  constructor({ radius, density = 1 }) {
    super({ extent: new Vec(radius, radius), bounce: 0.3 });
    this.radius = radius;
    this.angle = 0;
    this.mass = radius * radius * density;
    this.inverseMass = 1 / this.mass;
    this.inverseInertia = 2 / (this.mass * radius * radius);
  }
  touch(disc) {
    const offset = this.position.sub(disc.position);
    const distance = offset.magnitude();
    const depth = disc.radius + this.radius - distance;
    if (depth <= 0 || distance === 0) return null;
    return { normal: offset.scale(1 / distance), depth };
  }
}

class Box extends Body {
  constructor(options) { super({ bounce: 0.2, ...options }); }
  touch(disc) {
    const nearest = disc.position.clamp(this.position.sub(this.extent), this.position.add(this.extent));
    const offset = nearest.sub(disc.position);
    const distance = offset.magnitude();
    if (distance >= disc.radius) return null;
    if (distance === 0) return { normal: new Vec(0, -1), depth: disc.radius };
    return { normal: offset.scale(1 / distance), depth: disc.radius - distance };
  }
}

class Contact {
  constructor(a, b, { normal, depth }) {
    this.a = a;
    this.b = b;
    this.point = a.position.add(normal.scale(a.radius));
    this.normal = normal;
    this.depth = depth;
    this.impulse = 0;
  }
  solve() {
    const { a, b, point, normal } = this;
    const armA = point.sub(a.position);
    const armB = point.sub(b.position);
    const relative = b.velocityAt(armB).sub(a.velocityAt(armA));
    const closing = relative.dot(normal);
    if (closing >= 0) return;
    const inverseMass = a.inverseMass + b.inverseMass;
    const strength = (-(1 + Math.max(a.bounce, b.bounce)) * closing) / inverseMass;
    const tangent = normal.perpendicular();
    const turnA = armA.cross(tangent);
    const turnB = armB.cross(tangent);
    const resistance = inverseMass + turnA * turnA * a.inverseInertia + turnB * turnB * b.inverseInertia;
    const grip = clamp(-relative.dot(tangent) / resistance, -FRICTION * strength, FRICTION * strength);
    const impulse = normal.scale(strength).add(tangent.scale(grip));
    a.applyImpulse(impulse.scale(-1), armA);
    b.applyImpulse(impulse, armB);
    this.impulse += strength;
  }
  separate() {
    const { a, b } = this;
    const shift = this.normal.scale((Math.max(this.depth - 0.01, 0) * 0.6) / (a.inverseMass + b.inverseMass));
    a.position = a.position.sub(shift.scale(a.inverseMass));
    b.position = b.position.add(shift.scale(b.inverseMass));
  }
}

class World {
  constructor(gravity) {
    this.gravity = gravity;
    this.discs = [];
    this.listeners = [];
    this.fixed = new Grid();
  }
  onCollision(listener) { this.listeners.push(listener); }
  addDisc(options) {
    const disc = new Disc(options);
    this.discs.push(disc);
    return disc;
  }
  addBox(options) {
    const box = new Box(options);
    this.fixed.insert(box);
    return box;
  }
  findContacts() {
    const grid = new Grid();
    const contacts = [];
    for (const a of this.discs) {
      for (const b of [...this.fixed.near(a), ...grid.near(a)]) {
        const hit = b.touch(a);
        if (hit) contacts.push(new Contact(a, b, hit));
      }
      grid.insert(a);
    }
    return contacts;
  }
  step(dt) {
    for (const disc of this.discs) {
      disc.velocity = disc.velocity.add(this.gravity.scale(dt)).scale(0.999);
      disc.position = disc.position.add(disc.velocity.scale(dt));
      disc.angle += disc.spin * dt;
    }
    const contacts = this.findContacts();
    const solid = contacts.filter((contact) => !contact.b.sensor);
    for (let i = 0; i < ITERATIONS; i++) {
      for (const contact of solid) contact.solve();
    }
    for (const contact of solid) contact.separate();
    for (const contact of contacts) {
      contact.a.onCollide?.(contact.b, contact);
      contact.b.onCollide?.(contact.a, contact);
      for (const listener of this.listeners) listener(contact);
    }
  }
}

const WIDTH = 80;
const HEIGHT = 70;
const BINS = 5;

let seed = 1687;
function between(low, high) {
  seed = (seed * 48271) % 2147483647;
  return low + (high - low) * (seed / 2147483647);
}

const world = new World(new Vec(0, -20));
const bins = new Array(BINS).fill(0);
const stats = { contacts: 0, hard: 0, bumps: 0, heavyHits: 0, strongest: 0 };

function drop(disc) {
  disc.position = new Vec(between(3, WIDTH - 3), between(HEIGHT - 10, HEIGHT));
  disc.velocity = new Vec(between(-5, 5), 0);
  disc.spin = 0;
}

function addObstacle(column, row) {
  const position = new Vec(7 + column * 10 + (row % 2) * 5, 12 + row * 9);
  if ((column + row) % 3 !== 0) return world.addBox({ position, extent: new Vec(2, 0.6) });
  return world.addBox({
    position,
    extent: new Vec(1, 1),
    bounce: 0.9,
    onCollide(disc, contact) {
      stats.bumps++;
      disc.velocity = disc.velocity.sub(contact.normal.scale(2));
    },
  });
}

function addBin(index) {
  const width = WIDTH / BINS;
  world.addBox({
    position: new Vec(width * (index + 0.5), -5),
    extent: new Vec(width / 2, 5),
    sensor: true,
    onCollide(disc) {
      if (disc.position.y > 5) return;
      bins[index]++;
      drop(disc);
    },
  });
}

function addBall(index) {
  const disc = world.addDisc({ radius: between(0.5, 1.2), density: index % 8 === 0 ? 4 : 1 });
  if (index % 8 === 0) {
    disc.onCollide = (other) => {
      if (other instanceof Disc) stats.heavyHits++;
    };
  }
  drop(disc);
}

for (const x of [-5, WIDTH + 5]) world.addBox({ position: new Vec(x, HEIGHT), extent: new Vec(5, HEIGHT + 10) });
for (let i = 0; i < 35; i++) addObstacle(i % 7, Math.floor(i / 7));
for (let i = 0; i < BINS; i++) addBin(i);
for (let i = 0; i < 300; i++) addBall(i);

world.onCollision((contact) => {
  stats.contacts++;
  if (contact.impulse > 10) stats.hard++;
  stats.strongest = Math.max(stats.strongest, contact.impulse);
});

const steps = Number(process.argv[2]);
for (let i = 0; i < steps; i++) world.step(1 / 60);

const { discs } = world;
const energy = discs.reduce((sum, disc) => sum + (disc.mass * disc.velocity.dot(disc.velocity)) / 2, 0);
const centre = discs.reduce((sum, disc) => sum.add(disc.position), Vec.zero).scale(1 / discs.length);
const turning = discs.reduce((sum, disc) => sum + Math.abs(disc.angle), 0);
console.log(`contacts ${stats.contacts}, hard ${stats.hard}, bumps ${stats.bumps}, heavy hits ${stats.heavyHits}`);
console.log(`bins ${bins.join(" ")}`);
console.log(`energy ${Math.floor(energy)}, strongest impulse ${Math.floor(stats.strongest)}, turning ${Math.floor(turning)}`);
console.log(`centre ${Math.floor(centre.x * 1000)} ${Math.floor(centre.y * 1000)}`);
