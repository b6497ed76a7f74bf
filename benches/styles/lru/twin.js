function makeCache(capacity) {
  const entries = new Map(), head = { key: "", value: 0, next: null, previous: null };
  head.next = head.previous = head;
  const unlink = (node) => { node.previous.next = node.next; node.next.previous = node.previous; };
  const link = (node) => { node.next = head.next; node.previous = head; head.next.previous = node; head.next = node; };
  return {
    get(key) {
      const node = entries.get(key);
      if (!node) return null;
      unlink(node);
      link(node);
      return node.value;
    },
    put(key, value) {
      const node = { key, value, next: null, previous: null };
      if (entries.size === capacity) {
        entries.delete(head.previous.key);
        unlink(head.previous);
      }
      entries.set(key, node);
      link(node);
    },
  };
}

const cache = makeCache(1000), seen = new Set(), lookups = Number(process.argv[2]);
let state = 1, hits = 0, sum = 0;
for (let i = 0; i < lookups; i++) {
  state = (state * 48271) % 2147483647;
  const key = `user:${(state % 50) * (state % 97)}`, found = cache.get(key);
  if (found === null) cache.put(key, i % 1000);
  else { hits++; sum += found; }
  if (!seen.delete(key)) seen.add(key);
}
console.log(`${hits} ${sum} ${seen.size}`);
