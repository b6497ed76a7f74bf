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

class Bag {
  items = [];
  size() { return this.items.length; }
  add(item) { this.items.push(item); }
  remove(item) {
    const at = this.items.indexOf(item);
    const last = this.items.pop();
    if (at < this.items.length) this.items[at] = last;
  }
  firstWhere(test) { return this.items.find(test); }
  countWhere(test) { return this.items.filter(test).length; }
}

const STEPS = [[0, -1], [1, -1], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1]];

class Grid {
  constructor(width, height, fill) {
    this.width = width;
    this.height = height;
    this.cells = Array.from({ length: width * height }, (_, i) => fill(i % width, Math.floor(i / width)));
  }
  at(x, y) { return this.cells[((y + this.height) % this.height) * this.width + ((x + this.width) % this.width)]; }
  around(x, y) { return STEPS.map((step) => this.at(x + step[0], y + step[1])); }
  each(visit) { this.cells.forEach(visit); }
}

class Animal {
  constructor(kind, patch, energy) {
    this.kind = kind;
    this.patch = patch;
    this.energy = energy;
    this.age = 0;
    this.alive = true;
  }
  live(world) {
    this.age++;
    this.energy -= this.kind.upkeep;
    if (this.energy <= 0) return world.bury(this, "starved");
    if (this.age > this.kind.lifespan) return world.bury(this, "aged");
    this.roam(world);
    this.feed(world);
    if (this.energy >= this.kind.breedsAt && world.random.chance(this.kind.fertility)) this.breed(world);
  }
  roam(world) {
    let best = this.patch;
    let bestScore = this.rate(best);
    for (const patch of world.grid.around(best.x, best.y)) {
      if (patch.water && !this.kind.flies) continue;
      const score = this.rate(patch) + world.random.below(4);
      if (score > bestScore) {
        best = patch;
        bestScore = score;
      }
    }
    if (best !== this.patch) world.move(this, best);
  }
  breed(world) {
    const share = Math.floor(this.energy / (this.kind.litter + 1));
    for (let born = 0; born < this.kind.litter; born++) world.spawn(this.kind, this.patch, share);
    this.energy = share;
  }
}

class Grazer extends Animal {
  rate(patch) {
    const danger = patch.animals.countWhere((other) => other.kind.hunts);
    return patch.grass - 8 * danger - patch.animals.size();
  }
  feed() {
    const eaten = Math.min(this.kind.bite, this.patch.grass);
    this.patch.grass -= eaten;
    this.energy += eaten;
  }
}

class Hunter extends Animal {
  rate(patch) { return 5 * patch.animals.countWhere((other) => other.kind.species in this.kind.diet); }
  feed(world) {
    const { diet, breedsAt } = this.kind;
    if (this.energy > breedsAt + 10) return;
    const prey = this.patch.animals.firstWhere((other) => other.kind.species in diet);
    if (!prey || !world.random.chance(diet[prey.kind.species])) return;
    this.energy += prey.kind.meat;
    world.bury(prey, "eaten");
  }
}

const grazer = (traits) => ({ Class: Grazer, hunts: false, flies: false, upkeep: 2, litter: 1, ...traits });
const hunter = (traits) => ({ Class: Hunter, hunts: true, flies: false, upkeep: 1, litter: 1, ...traits });
const SPECIES = [
  grazer({ species: "vole", bite: 3, upkeep: 1, meat: 5, lifespan: 25, breedsAt: 15, fertility: 0.2, litter: 2 }),
  grazer({ species: "rabbit", bite: 5, meat: 12, lifespan: 50, breedsAt: 24, fertility: 0.25, litter: 2 }),
  grazer({ species: "deer", bite: 9, upkeep: 3, meat: 40, lifespan: 140, breedsAt: 70, fertility: 0.08 }),
  hunter({ species: "fox", diet: { vole: 0.2, rabbit: 0.3 }, lifespan: 90, breedsAt: 50, fertility: 0.04 }),
  hunter({ species: "owl", flies: true, diet: { vole: 0.4 }, lifespan: 110, breedsAt: 40, fertility: 0.04 }),
];

const WIDTH = 40;
const HEIGHT = 30;
const TALLEST_GRASS = 12;
const GROWTH_BY_SEASON = [0.6, 0.5, 0.35, 0.2];

class World {
  constructor(seed) {
    this.random = makeRng(seed);
    this.grid = new Grid(WIDTH, HEIGHT, (x, y) => {
      const water = this.random.chance(0.06);
      return { x, y, water, grass: water ? 0 : this.random.below(TALLEST_GRASS), animals: new Bag() };
    });
    this.animals = [];
    this.fates = Object.fromEntries(SPECIES.map((kind) => [kind.species, {}]));
  }
  spawn(kind, patch, energy) {
    const animal = new kind.Class(kind, patch, energy);
    patch.animals.add(animal);
    this.animals.push(animal);
    this.note(animal, "born");
  }
  move(animal, patch) {
    animal.patch.animals.remove(animal);
    patch.animals.add(animal);
    animal.patch = patch;
  }
  bury(animal, cause) {
    animal.alive = false;
    animal.patch.animals.remove(animal);
    this.note(animal, cause);
  }
  note(animal, what) {
    const fates = this.fates[animal.kind.species];
    fates[what] = (fates[what] ?? 0) + 1;
  }
  release(kind, count) {
    while (count > 0) {
      const patch = this.random.pick(this.grid.cells);
      if (patch.water) continue;
      this.spawn(kind, patch, kind.breedsAt);
      count--;
    }
  }
  census() {
    const counts = Object.fromEntries(SPECIES.map((kind) => [kind.species, 0]));
    for (const animal of this.animals) counts[animal.kind.species] += 1;
    return counts;
  }
  passDay(day) {
    const growth = GROWTH_BY_SEASON[Math.floor(day / 30) % 4];
    this.grid.each((patch) => {
      if (!patch.water && patch.grass < TALLEST_GRASS && this.random.chance(growth)) patch.grass++;
    });
    this.animals.forEach((animal) => {
      if (animal.alive) animal.live(this);
    });
    this.animals = this.animals.filter((animal) => animal.alive);
    if (day % 10 !== 0) return;
    const counts = this.census();
    for (const kind of SPECIES) {
      if (counts[kind.species] < 4) this.release(kind, 6);
    }
  }
}

const describe = (counts) => Object.keys(counts).sort().map((key) => `${key} ${counts[key]}`).join(", ");

const days = Number(process.argv[2]);
const world = new World(7);
for (const kind of SPECIES) world.release(kind, kind.hunts ? 12 : 60);

for (let day = 1; day <= days; day++) {
  world.passDay(day);
  if (day % Math.ceil(days / 12) === 0) console.log(`day ${day}: ${describe(world.census())}`);
}
for (const kind of SPECIES) console.log(`${kind.species}: ${describe(world.fates[kind.species])}`);
console.log(`grass left: ${world.grid.cells.reduce((sum, patch) => sum + patch.grass, 0)}`);
