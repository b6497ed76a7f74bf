const BASE = 10000000;

function timesSmall(limbs, factor) {
  let carry = 0;
  const result = limbs.map((limb) => {
    const product = limb * factor + carry;
    carry = Math.floor(product / BASE);
    return product % BASE;
  });
  if (carry > 0) result.push(carry);
  return result;
}

function times(a, b) {
  const result = new Array(a.length + b.length).fill(0);
  for (let i = 0; i < a.length; i++) {
    let carry = 0;
    for (let j = 0; j < b.length; j++) {
      const sum = result[i + j] + a[i] * b[j] + carry;
      result[i + j] = sum % BASE;
      carry = Math.floor(sum / BASE);
    }
    result[i + b.length] = carry;
  }
  return result;
}

let factorial = [1];
for (let n = 2; n <= Number(process.argv[2]); n++) factorial = timesSmall(factorial, n);
const square = times(factorial, factorial);
console.log(`${square.length} ${square.reduce((sum, limb) => (sum * 31 + limb) % 1000003, 0)}`);
