let state = 11;
const below = (n) => (state = (state * 48271) % 2147483647) % n;
const WORDS = "the quick brown fox jumps over a lazy dog while seven wizards quietly pack my box with five dozen jugs".split(" ");

function compress(source) {
  const codes = new Map(), out = [];
  let count = 0, phrase = "";
  for (; count < 128; count++) codes.set(String.fromCharCode(count), count);
  for (let i = 0; i < source.length; i++) {
    const longer = phrase + source[i];
    if (codes.has(longer)) {
      phrase = longer;
    } else {
      out.push(codes.get(phrase));
      codes.set(longer, count++);
      phrase = source[i];
    }
  }
  out.push(codes.get(phrase));
  return out;
}

function expand(codes) {
  const phrases = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)), out = [];
  let previous = null;
  for (const code of codes) {
    const phrase = phrases[code] ?? previous + previous[0];
    if (previous !== null) phrases.push(previous + phrase[0]);
    out.push(phrase);
    previous = phrase;
  }
  return out.join("");
}

let checksum = 0;
for (let round = 0; round < Number(process.argv[2]); round++) {
  const source = Array.from({ length: 40000 }, () => WORDS[below(WORDS.length)]).join(" ");
  const packed = compress(source);
  checksum = (checksum * 31 + packed.length + (expand(packed) === source ? 1 : 0)) % 1000003;
}
console.log(String(checksum));
