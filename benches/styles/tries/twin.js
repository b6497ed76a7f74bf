const LETTERS = "etaoinshrdlu";
let state = 9;
const below = (n) => (state = (state * 48271) % 2147483647) % n;

function word() {
  let letters = "";
  for (let left = 3 + below(7); left > 0; left--) letters += LETTERS[Math.min(below(12), below(12))];
  return letters;
}

function insert(trie, key) {
  let node = trie;
  for (const letter of key) {
    if (!node.next.has(letter)) node.next.set(letter, { next: new Map(), count: 0 });
    node = node.next.get(letter);
    node.count++;
  }
}

function completions(trie, prefix) {
  let node = trie;
  for (let i = 0; node && i < prefix.length; i++) node = node.next.get(prefix[i]);
  return node ? node.count : 0;
}

function neighbours(known, key) {
  let found = 0;
  for (let i = 0; i < key.length; i++) for (let j = 0; j < 4; j++) {
    if (known.has(key.slice(0, i) + LETTERS[j] + key.slice(i + 1))) found++;
  }
  return found;
}

let total = 0;
function play(words) {
  const trie = { next: new Map(), count: 0 }, known = new Set(words), groups = new Map();
  for (const key of words) {
    const signature = key.split("").sort().join("");
    insert(trie, key);
    if (groups.has(signature)) groups.get(signature).push(key);
    else groups.set(signature, [key]);
  }
  for (const key of words) total += completions(trie, key.slice(0, 3)) + neighbours(known, key);
  total += groups.size;
}
const size = Number(process.argv[2]);
for (let round = 0; round < size; round++) play(Array.from({ length: 10000 }, word));
console.log(String(total));
