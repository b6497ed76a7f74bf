// What a cycling site does with each ride: clean it, measure it, and draw it on a map.
const EARTH = 6371000;
const RADIANS = Math.PI / 180;

function distance(a, b) {
  const north = Math.sin(((b.lat - a.lat) * RADIANS) / 2);
  const east = Math.sin(((b.lon - a.lon) * RADIANS) / 2);
  const h = north * north + Math.cos(a.lat * RADIANS) * Math.cos(b.lat * RADIANS) * east * east;
  return 2 * EARTH * Math.asin(Math.sqrt(h));
}

function project(points) {
  const squeeze = Math.cos(points[0].lat * RADIANS);
  return points.map((point) => [point.lon * RADIANS * EARTH * squeeze, point.lat * RADIANS * EARTH]);
}

function offSegment(p, a, b) {
  const dx = b[0] - a[0];
  const dy = b[1] - a[1];
  const along = ((p[0] - a[0]) * dx + (p[1] - a[1]) * dy) / (dx * dx + dy * dy) || 0;
  const t = Math.max(0, Math.min(1, along));
  return Math.sqrt((a[0] + t * dx - p[0]) ** 2 + (a[1] + t * dy - p[1]) ** 2);
}

function simplify(points, tolerance) {
  const flat = project(points);
  const keep = new Array(points.length).fill(false);
  function split(first, last) {
    let worst = tolerance;
    let at = -1;
    keep[first] = true;
    keep[last] = true;
    for (let i = first + 1; i < last; i++) {
      const gap = offSegment(flat[i], flat[first], flat[last]);
      if (gap > worst) {
        worst = gap;
        at = i;
      }
    }
    if (at < 0) return;
    split(first, at);
    split(at, last);
  }
  split(0, points.length - 1);
  return points.filter((_, i) => keep[i]);
}

function inside(point, polygon) {
  let within = false;
  let previous = polygon[polygon.length - 1];
  for (const corner of polygon) {
    if (corner.lat > point.lat !== previous.lat > point.lat) {
      if (
        point.lon <
        ((previous.lon - corner.lon) * (point.lat - corner.lat)) / (previous.lat - corner.lat) + corner.lon
      ) {
        within = !within;
      }
    }
    previous = corner;
  }
  return within;
}

function encode(points) {
  let out = "";
  let lat = 0;
  let lon = 0;
  function put(delta) {
    let rest = delta < 0 ? -2 * delta - 1 : 2 * delta;
    while (rest >= 32) {
      out += String.fromCharCode((rest % 32) + 95);
      rest >>= 5;
    }
    out += String.fromCharCode(rest + 63);
  }
  for (const point of points) {
    const y = Math.round(point.lat * 1e5);
    const x = Math.round(point.lon * 1e5);
    put(y - lat);
    put(x - lon);
    lat = y;
    lon = x;
  }
  return out;
}

const corners = (pairs) => pairs.map(([lat, lon]) => ({ lat, lon }));
const PARKS = [
  {
    name: "Lakeside",
    outline: corners([
      [47.36, 8.52],
      [47.37, 8.55],
      [47.35, 8.57],
      [47.33, 8.55],
      [47.34, 8.52],
    ]),
  },
  {
    name: "North Wood",
    outline: corners([
      [47.39, 8.5],
      [47.42, 8.52],
      [47.41, 8.58],
      [47.4, 8.54],
      [47.38, 8.55],
    ]),
  },
  {
    name: "Old Town",
    outline: corners([
      [47.37, 8.53],
      [47.38, 8.53],
      [47.38, 8.55],
      [47.37, 8.55],
    ]),
  },
];
const ZONES = [120, 140, 155, 170];

let seed = 555;

function uniform() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

const jitter = (size) => (uniform() - 0.5) * size;

function recordRide() {
  const strap = uniform() < 0.6;
  const count = 600 + Math.floor(uniform() * 1800);
  let lat = 47.37 + jitter(0.06);
  let lon = 8.54 + jitter(0.08);
  let height = 420;
  let course = uniform() * 2 * Math.PI;
  let slope = 0;
  let seconds = 0;
  let resting = 0;
  return Array.from({ length: count }, () => {
    if (resting > 0) resting--;
    else if (uniform() < 0.004) resting = 10 + Math.floor(uniform() * 40);
    const metres = resting > 0 ? 0 : 2 * (7 - slope * 40 + jitter(1));
    course += jitter(0.35);
    slope = Math.max(-0.08, Math.min(0.08, slope + jitter(0.01)));
    lat += (metres * Math.cos(course)) / 111200;
    lon += (metres * Math.sin(course)) / 75300;
    height += metres * slope;
    seconds += 2;
    const point = { time: seconds, lat: lat + jitter(0.00001), lon: lon + jitter(0.00001) };
    if (uniform() < 0.003) point.lat += 0.01;
    if (uniform() < 0.95) point.height = height + jitter(3);
    if (strap) point.pulse = Math.round(140 + slope * 400 + jitter(12));
    return point;
  });
}

function dropSpikes(points) {
  let last = null;
  return points.filter((point) => {
    if (last && distance(last, point) / (point.time - last.time) > 30) return false;
    last = point;
    return true;
  });
}

function smoothHeights(points) {
  return points.map((_, i) => {
    const near = points.slice(Math.max(0, i - 3), i + 4);
    const known = near.map((other) => other.height).filter((height) => height !== undefined);
    return known.length === 0 ? null : known.reduce((a, b) => a + b) / known.length;
  });
}

function climb(heights) {
  let gain = 0;
  let level = null;
  for (const height of heights) {
    if (height === null) continue;
    if (level === null || height < level) {
      level = height;
    } else if (height - level > 2) {
      gain += height - level;
      level = height;
    }
  }
  return gain;
}

function bestTime(points, metres) {
  let best = null;
  let start = 0;
  for (const point of points) {
    while (point.covered - points[start].covered >= metres) {
      best = Math.min(best ?? point.time, point.time - points[start].time);
      start++;
    }
  }
  return best;
}

const inZone = new Array(ZONES.length + 1).fill(0);
const inPark = {};
const tiles = new Map();

function analyse(raw, id) {
  const points = dropSpikes(raw);
  let covered = 0;
  let moving = 0;
  points[0].covered = 0;
  for (let i = 1; i < points.length; i++) {
    const point = points[i];
    const step = distance(points[i - 1], point);
    const seconds = point.time - points[i - 1].time;
    if (step / seconds > 1) {
      covered += step;
      moving += seconds;
    }
    point.covered = covered;
    if (point.pulse !== undefined) {
      const zone = ZONES.findIndex((limit) => point.pulse < limit);
      inZone[zone < 0 ? ZONES.length : zone] += seconds;
    }
    const park = PARKS.find((place) => inside(point, place.outline));
    if (park) inPark[park.name] = (inPark[park.name] ?? 0) + seconds;
  }
  const outline = simplify(points, 8);
  for (const point of outline) {
    const tile = `${Math.floor(point.lat * 100)}/${Math.floor(point.lon * 100)}`;
    tiles.set(tile, (tiles.get(tile) ?? 0) + 1);
  }
  return {
    id,
    covered,
    moving,
    dropped: raw.length - points.length,
    gain: climb(smoothHeights(points)),
    best: bestTime(points, 10000),
    map: encode(outline),
  };
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
const rides = Array.from({ length: Number(process.argv[2] ?? 5) }, (_, i) => analyse(recordRide(), i + 1));
const total = (measure) => Math.round(rides.map(measure).reduce((a, b) => a + b));
const fastest = rides.filter((ride) => ride.best !== null).sort((a, b) => a.best - b.best);

console.log(`${rides.length} rides, ${total((ride) => ride.covered / 1000)} km, ${total((ride) => ride.gain)} m up`);
console.log(`moving ${clock(total((ride) => ride.moving))}, ${total((ride) => ride.dropped)} bad points`);
console.log(`maps: ${total((ride) => ride.map.length)} characters over ${tiles.size} tiles`);
console.log("pulse zones:", inZone.map(clock).join(" "));
for (const name of Object.keys(inPark).sort()) console.log(`${name}: ${clock(inPark[name])}`);
for (const ride of fastest.slice(0, 5)) {
  console.log(`ride ${ride.id}: 10 km in ${clock(ride.best)}, ${ride.map.slice(0, 40)}`);
}
