import { randomBytes } from "node:crypto";

const BYTES_IN_ALL = 32e6;
const crc32 = (data) => Bun.hash.crc32(data);

function sample(size) {
  let seed = 1;
  const words = Array.from({ length: size / 4 }, () => `w${(seed = (seed * 48271) % 2147483647) % 5000} `);
  return Buffer.from(words.join("").slice(0, size));
}

function time(name, size, work, checksum) {
  const rounds = Math.floor(BYTES_IN_ALL / Math.max(size, 1000));
  const start = Bun.nanoseconds();
  let result;
  for (let round = 0; round < rounds; round++) result = work();
  console.log(`${name} ${size}\t${(Bun.nanoseconds() - start) / rounds}\t${checksum(result)}`);
}

for (const size of [1000, 4000000]) {
  const data = sample(size);
  const encoded = data.toString("base64");
  const packed = Bun.gzipSync(data);
  time("sha256", size, () => Bun.SHA256.hash(data), crc32);
  time("crc32", size, () => crc32(data), (sum) => sum);
  time("base64", size, () => data.toString("base64"), crc32);
  time("from_base64", size, () => Buffer.from(encoded, "base64"), crc32);
  time("gzip", size, () => Bun.gzipSync(data), (it) => crc32(Bun.gunzipSync(it)));
  time("gunzip", size, () => Bun.gunzipSync(packed), crc32);
  time("random", size, () => randomBytes(size), (it) => it.length);
}
