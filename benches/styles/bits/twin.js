const BITS = 1000000;
let state = 2463534242 | 0;

const CRC_TABLE = Array.from({ length: 256 }, (_, c) => {
  for (let k = 0; k < 8; k++) c = c & 1 ? 0xedb88320 ^ (c >>> 1) : c >>> 1;
  return c;
});

function next() {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return state >>> 0;
}

function toggle(set, bit) {
  set[bit >> 5] ^= 1 << (bit & 31);
}

function crc(words) {
  let c = -1;
  for (let i = 0; i < words.length; i++) for (let shift = 0; shift < 32; shift += 8) {
    c = CRC_TABLE[(c ^ (words[i] >>> shift)) & 255] ^ (c >>> 8);
  }
  return ~c;
}

function countOnes(word) {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

const set = new Array(BITS / 32).fill(0);
let checksum = 0, ones = 0;
for (let turn = 0; turn < Number(process.argv[2]); turn++) {
  for (let i = 0; i < 200000; i++) toggle(set, next() % BITS);
  checksum ^= crc(set);
  ones += set.reduce((sum, word) => sum + countOnes(word), 0);
}
console.log(`${checksum >>> 0} ${ones}`);
