const config = JSON.parse('{"count": 2000, "dt": 0.016, "gravity": {"x": 0, "y": -9.8}, "wall": 100, "bounce": 0.9}');

class Vector {
  constructor(x, y) { this.x = x; this.y = y; }
  plus(other) { return new Vector(this.x + other.x, this.y + other.y); }
  times(k) { return new Vector(this.x * k, this.y * k); }
  size() { return Math.sqrt(this.x * this.x + this.y * this.y); }
}

class Particle {
  constructor(position, velocity) { this.position = position; this.velocity = velocity; }
  step(dt) {
    this.velocity = this.velocity.plus(this.force(dt));
    this.position = this.position.plus(this.velocity.times(dt));
    if (this.position.y < 0 && this.velocity.y < 0) this.velocity = new Vector(this.velocity.x, -this.velocity.y * config.bounce);
    if (Math.abs(this.position.x) > config.wall) this.position = new Vector(0, this.position.y);
  }
  force(dt) { return new Vector(config.gravity.x * dt, config.gravity.y * dt); }
}

class Feather extends Particle {
  force(dt) { return super.force(dt).plus(this.velocity.times(-0.3 * dt)); }
}

const particles = Array.from({ length: config.count }, (_, i) =>
  new (i % 3 === 0 ? Feather : Particle)(new Vector(i % 50, 10 + (i % 7)), new Vector((i % 5) - 2, 0)));
for (let step = 0; step < Number(process.argv[2]); step++) for (const particle of particles) particle.step(config.dt);
console.log(String(Math.floor(1000 * particles.reduce((sum, particle) => sum + particle.position.size(), 0))));
