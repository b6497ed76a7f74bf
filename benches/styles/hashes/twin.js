const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
let state = 2463534242 | 0;

function next() {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return state;
}

const TABLE = Array.from({ length: 256 }, (_, c) => {
  for (let k = 0; k < 8; k++) c = c & 1 ? 3988292384 ^ (c >>> 1) : c >>> 1;
  return c;
});

const crc = (bytes) => ~bytes.reduce((c, byte) => TABLE[(c ^ byte) & 255] ^ (c >>> 8), -1) >>> 0;

function fnv(source) {
  let hash = 2166136261 | 0;
  for (let i = 0; i < source.length; i++) hash = Math.imul(hash ^ source.charCodeAt(i), 16777619);
  return hash >>> 0;
}

function base64(bytes) {
  let out = "";
  for (let i = 0; i < bytes.length; i += 3) {
    const group = bytes[i] * 65536 + bytes[i + 1] * 256 + bytes[i + 2];
    out += DIGITS[group >> 18] + DIGITS[(group >> 12) & 63] + DIGITS[(group >> 6) & 63] + DIGITS[group & 63];
  }
  return out;
}

let checksum = 0;
for (let round = 0; round < Number(process.argv[2]); round++) {
  const bytes = [];
  for (let i = 0; i < 6000; i++) bytes.push(next() & 255);
  checksum = (checksum + crc(bytes) + fnv(base64(bytes))) % 1000003;
}
console.log(String(checksum));
