let state = 29;
const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
const POINTS = 4096;
const make = (length, f) => Array.from({ length }, (_, i) => f(i));
const roots = make(POINTS / 2, (k) => [Math.cos((-2 * Math.PI * k) / POINTS), Math.sin((-2 * Math.PI * k) / POINTS)]);

const add = (a, b) => [a[0] + b[0], a[1] + b[1]];
const subtract = (a, b) => [a[0] - b[0], a[1] - b[1]];
const multiply = (a, b) => [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];

function transform(signal) {
  const n = signal.length;
  if (n === 1) return signal;
  const even = transform(signal.filter((_, i) => i % 2 === 0)), odd = transform(signal.filter((_, i) => i % 2 === 1));
  const result = new Array(n);
  for (let k = 0; k < n / 2; k++) {
    const turned = multiply(roots[(k * POINTS) / n], odd[k]);
    result[k] = add(even[k], turned);
    result[k + n / 2] = subtract(even[k], turned);
  }
  return result;
}

let power = 0;
for (let round = 0; round < Number(process.argv[2]); round++) {
  power += transform(make(POINTS, () => [uniform(), 0])).reduce((sum, z) => sum + z[0] * z[0] + z[1] * z[1], 0);
}
console.log(String(Math.floor(power / 1000)));
