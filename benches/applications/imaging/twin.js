// Generates N grey images, and puts each through convolution, equalisation, dithering, flood fill and run-length coding.
"use strict";

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const sum = (values) => values.reduce((a, b) => a + b, 0);

class Kernel {
  constructor(rows) {
    this.rows = rows;
    this.radius = rows.length >> 1;
    this.divisor = sum(rows.flat()) || 1;
  }
}

const BINOMIAL = [1, 4, 6, 4, 1];
const BLUR = new Kernel(BINOMIAL.map((a) => BINOMIAL.map((b) => a * b)));
const SHARPEN = new Kernel([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]);
const SOBEL_X = new Kernel([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]);
const SOBEL_Y = new Kernel([[-1, -2, -1], [0, 0, 0], [1, 2, 1]]);

class GreyImage {
  constructor(width, height, pixels) {
    this.width = width;
    this.height = height;
    this.pixels = pixels;
  }

  static make(width, height, shade) {
    const pixels = new Uint8ClampedArray(width * height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) pixels[y * width + x] = shade(x, y);
    }
    return new GreyImage(width, height, pixels);
  }

  // Beyond the border, the nearest pixel repeats.
  pixel(x, y) {
    return this.pixels[clamp(y, 0, this.height - 1) * this.width + clamp(x, 0, this.width - 1)];
  }

  weigh({ rows, radius, divisor }, x, y) {
    let total = 0;
    for (let dy = -radius; dy <= radius; dy++) {
      for (let dx = -radius; dx <= radius; dx++) total += rows[dy + radius][dx + radius] * this.pixel(x + dx, y + dy);
    }
    return total / divisor;
  }

  convolve(kernel) {
    return GreyImage.make(this.width, this.height, (x, y) => Math.round(this.weigh(kernel, x, y)));
  }

  edges() {
    return GreyImage.make(this.width, this.height, (x, y) => {
      const across = this.weigh(SOBEL_X, x, y);
      const down = this.weigh(SOBEL_Y, x, y);
      return Math.floor(Math.sqrt(across * across + down * down));
    });
  }

  map(change) {
    return new GreyImage(this.width, this.height, this.pixels.map(change));
  }

  histogram() {
    const counts = new Uint32Array(256);
    for (const value of this.pixels) counts[value]++;
    return counts;
  }

  equalise() {
    let soFar = 0;
    const cumulative = this.histogram().map((count) => (soFar += count));
    const lowest = cumulative.find((count) => count > 0);
    const spread = Math.max(1, soFar - lowest);
    const levels = cumulative.map((count) => Math.round((Math.max(0, count - lowest) * 255) / spread));
    return this.map((value) => levels[value]);
  }

  posterise(levels) {
    const band = 256 / levels;
    return this.map((value) => Math.floor(value / band) * band);
  }

  // Floyd-Steinberg error diffusion to black and white.
  dither() {
    const { width, height } = this;
    const work = new Float64Array(this.pixels);
    return GreyImage.make(width, height, (x, y) => {
      const at = y * width + x;
      const shade = work[at] < 128 ? 0 : 255;
      const error = (work[at] - shade) / 16;
      if (x + 1 < width) work[at + 1] += error * 7;
      if (y + 1 < height) {
        if (x > 0) work[at + width - 1] += error * 3;
        work[at + width] += error * 5;
        if (x + 1 < width) work[at + width + 1] += error;
      }
      return shade;
    });
  }

  flood(seen, startX, startY) {
    const { width, height, pixels } = this;
    const shade = pixels[startY * width + startX];
    const region = { shade, area: 0, left: startX, right: startX, top: startY, bottom: startY };
    const stack = [];
    const visit = (x, y) => {
      if (x < 0 || y < 0 || x >= width || y >= height) return;
      const at = y * width + x;
      if (seen[at] || pixels[at] !== shade) return;
      seen[at] = 1;
      stack.push({ x, y });
    };
    visit(startX, startY);
    while (stack.length > 0) {
      const { x, y } = stack.pop();
      region.area++;
      region.left = Math.min(region.left, x);
      region.right = Math.max(region.right, x);
      region.top = Math.min(region.top, y);
      region.bottom = Math.max(region.bottom, y);
      visit(x + 1, y);
      visit(x - 1, y);
      visit(x, y + 1);
      visit(x, y - 1);
    }
    return region;
  }

  regions() {
    const seen = new Uint8Array(this.pixels.length);
    const found = [];
    for (let y = 0; y < this.height; y++) {
      for (let x = 0; x < this.width; x++) {
        if (!seen[y * this.width + x]) found.push(this.flood(seen, x, y));
      }
    }
    return found;
  }
}

// Pairs of a count, at most 255, and a value.
function encode(pixels) {
  const bytes = [];
  for (let at = 0; at < pixels.length; ) {
    let run = 1;
    while (run < 255 && at + run < pixels.length && pixels[at + run] === pixels[at]) run++;
    bytes.push(run, pixels[at]);
    at += run;
  }
  return bytes;
}

function decode(bytes) {
  let size = 0;
  for (let at = 0; at < bytes.length; at += 2) size += bytes[at];
  const pixels = new Uint8ClampedArray(size);
  for (let at = 0, end = 0; at < bytes.length; at += 2) {
    for (let i = 0; i < bytes[at]; i++) pixels[end++] = bytes[at + 1];
  }
  return pixels;
}

let seed = 31337;
function randomBelow(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

// A dim gradient with some soft discs, and noise.
function generate(width, height) {
  const discs = Array.from({ length: 6 }, () => ({
    x: randomBelow(width),
    y: randomBelow(height),
    radius: 10 + randomBelow(40),
    light: randomBelow(120) - 40,
  }));
  return GreyImage.make(width, height, (x, y) => {
    let shade = 60 + (40 * x) / width + (20 * y) / height;
    for (const disc of discs) {
      const dx = x - disc.x;
      const dy = y - disc.y;
      const distance = (dx * dx + dy * dy) / (disc.radius * disc.radius);
      if (distance < 1) shade += disc.light * (1 - distance / 2);
    }
    return Math.floor(shade) + randomBelow(17) - 8;
  });
}

const checksum = (values, start) => values.reduce((total, value) => (total * 31 + value) % 1000000007, start);

const totals = { pixels: 0, edgePixels: 0, white: 0, regions: 0, coded: 0, roundTrips: 0, checksum: 0 };
let largest = { area: 0 };

function processImage(image) {
  const smooth = image.convolve(BLUR).equalise();
  const outline = smooth.edges();
  const dots = smooth.convolve(SHARPEN).dither();
  const poster = smooth.posterise(8);

  totals.pixels += image.pixels.length;
  totals.edgePixels += sum(outline.histogram().subarray(96));
  totals.white += dots.histogram()[255];

  for (const region of poster.regions()) {
    totals.regions++;
    if (region.area > largest.area) largest = region;
  }

  for (const { pixels } of [poster, dots]) {
    const bytes = encode(pixels);
    const restored = decode(bytes);
    totals.coded += bytes.length;
    totals.checksum = checksum(bytes, totals.checksum);
    if (restored.length === pixels.length && restored.every((value, i) => value === pixels[i])) totals.roundTrips++;
  }
  totals.checksum = checksum(outline.pixels, totals.checksum);
}

const count = Number(process.argv[2]);
for (let i = 0; i < count; i++) processImage(generate(160 + 32 * (i % 6), 120 + 24 * (i % 5)));

console.log(`pixels ${totals.pixels}, on edges ${totals.edgePixels}, white after dithering ${totals.white}`);
console.log(`regions ${totals.regions}, largest ${largest.area} of shade ${largest.shade}`);
console.log(`its box ${largest.left},${largest.top} to ${largest.right},${largest.bottom}`);
console.log(`coded bytes ${totals.coded}, round trips ${totals.roundTrips}`);
console.log(`checksum ${totals.checksum}`);
