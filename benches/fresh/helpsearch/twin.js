// The search box of a help centre: index the articles, then answer a day's queries, typing slips and all.
const VOCABULARY = `account password reset invoice payment printer network update install backup restore
calendar message folder café résumé naïve delivery refund order battery screen
keyboard license export import sharing photo storage upgrade cancel billing address
security recovery device wireless browser download upload contact profile language
notification warranty replacement subscription coupon tracking return façade menu`.split(/\s+/);
const STOP = new Set("a an and the to of in is it my for on with your when".split(" "));
const PLAIN = { é: "e", è: "e", ï: "i", ü: "u", ç: "c" };
const SUFFIXES = [
  ["ies", "y"],
  ["ation", ""],
  ["ment", ""],
  ["ing", ""],
  ["ed", ""],
  ["es", ""],
  ["s", ""],
  ["e", ""],
];

function stem(word) {
  const rule = SUFFIXES.find(([suffix]) => word.length > suffix.length + 2 && word.endsWith(suffix));
  return rule ? word.slice(0, -rule[0].length) + rule[1] : word;
}

function tokens(source) {
  const lowered = source.toLowerCase();
  const found = [];
  let word = "";
  for (let i = 0; i <= lowered.length; i++) {
    let c = lowered[i] ?? " ";
    c = PLAIN[c] ?? c;
    if ((c >= "a" && c <= "z") || (c >= "0" && c <= "9")) {
      word += c;
    } else if (word !== "") {
      if (!STOP.has(word)) found.push({ term: stem(word), from: i - word.length, to: i });
      word = "";
    }
  }
  return found;
}

function editDistance(a, b) {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row.push(Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1)));
    }
    above = row;
  }
  return above[b.length];
}

const K1 = 1.2;
const B = 0.75;

const articles = [];
const postings = new Map();
let totalSize = 0;

function add(article) {
  const id = articles.length;
  const terms = tokens(`${article.title}. ${article.body}`);
  terms.forEach((token, place) => {
    if (!postings.has(token.term)) postings.set(token.term, []);
    const list = postings.get(token.term);
    if (list.at(-1)?.id !== id) list.push({ id, places: [] });
    list.at(-1).places.push(place);
  });
  articles.push({ ...article, size: terms.length });
  totalSize += terms.length;
}

function correct(term) {
  if (postings.has(term)) return term;
  const near = [...postings.keys()].filter(
    (known) => Math.abs(known.length - term.length) <= 1 && editDistance(known, term) <= 1,
  );
  return near.sort((a, b) => postings.get(b).length - postings.get(a).length || (a < b ? -1 : 1))[0];
}

function parse(source) {
  const query = { terms: [], without: [], corrected: 0 };
  for (const part of source.split(" ")) {
    if (part.startsWith("topic:")) {
      query.topic = part.slice(6);
      continue;
    }
    for (const token of tokens(part)) {
      const term = correct(token.term);
      if (!term) continue;
      if (term !== token.term) query.corrected++;
      (part[0] === "-" ? query.without : query.terms).push(term);
    }
  }
  return query;
}

function lookup(query, limit) {
  const hits = new Map();
  const meanSize = totalSize / articles.length;
  for (const term of query.terms) {
    const list = postings.get(term);
    const rarity = Math.log(1 + (articles.length - list.length + 0.5) / (list.length + 0.5));
    for (const posting of list) {
      const article = articles[posting.id];
      if (query.topic && article.topic !== query.topic) continue;
      const count = posting.places.length;
      const hit = hits.get(article.slug) ?? { article, id: posting.id, score: 0 };
      hit.score +=
        ((rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * article.size) / meanSize))) * (article.boost ?? 1);
      if (hit.places && posting.places.some((place) => hit.places.includes(place - 1))) hit.score += 1;
      hit.places = posting.places;
      hits.set(article.slug, hit);
    }
  }
  for (const term of query.without) {
    for (const posting of postings.get(term)) hits.delete(articles[posting.id].slug);
  }
  const ranked = [...hits.values()].sort(
    (a, b) => Math.round(b.score * 1000) - Math.round(a.score * 1000) || a.id - b.id,
  );
  return { count: ranked.length, top: ranked.slice(0, limit) };
}

function snippet(article, query) {
  const matches = tokens(article.body).filter((token) => query.terms.includes(token.term));
  let at = Math.max(0, (matches[0]?.from ?? 0) - 20);
  const end = Math.min(article.body.length, at + 90);
  let out = at > 0 ? "…" : "";
  for (const token of matches.filter((token) => token.to <= end)) {
    out += `${article.body.slice(at, token.from)}[${article.body.slice(token.from, token.to)}]`;
    at = token.to;
  }
  return `${out}${article.body.slice(at, end)}…`;
}

const FILLERS = ["the", "your", "to", "and", "with", "when", "in"];
const ENDINGS = ["", "", "", "s", "ing", "ed"];
const MODELS = ["Aria", "Bolt", "Coda", "Dune", "Echo", "Flux"];
const TOPICS = ["billing", "devices", "accounts", "shipping"];

let seed = 8128;

function random(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

const pick = (list) => list[random(list.length)];
const times = (length, make) => Array.from({ length }, make);
const capital = (source) => source[0].toUpperCase() + source.slice(1);

function word() {
  if (random(8) === 0) return pick(MODELS) + (100 + random(60));
  return VOCABULARY[random(1 + random(VOCABULARY.length))] + pick(ENDINGS);
}

function sentence() {
  return `${capital(times(5 + random(9), () => (random(3) === 0 ? pick(FILLERS) : word())).join(" "))}.`;
}

function writeArticle(n) {
  const article = {
    slug: `kb-${n}`,
    title: capital(times(3, word).join(" ")),
    body: times(2 + random(5), sentence).join(" "),
  };
  if (random(5) !== 0) article.topic = pick(TOPICS);
  if (random(20) === 0) article.boost = 1.5;
  return article;
}

function mistype(source) {
  const at = random(source.length);
  return source.slice(0, at) + pick(["", "x", "e"]) + source.slice(at + 1);
}

function ask() {
  const parts = times(1 + random(3), () => (random(7) === 0 ? mistype(word()) : word()));
  if (random(6) === 0) parts.push(`-${word()}`);
  if (random(4) === 0) parts.push(`topic:${pick(TOPICS)}`);
  return parts.join(" ");
}

const queries = Number(process.argv[2] ?? 50);
const totals = { hits: 0, empty: 0, corrected: 0, shown: 0 };

function answer(source, aloud) {
  const query = parse(source);
  const result = lookup(query, 3);
  const lines = result.top.map((hit) => `  ${hit.article.slug} ${hit.article.title}: ${snippet(hit.article, query)}`);
  const page = [`${source} (${result.count})`, ...lines].join("\n");
  totals.hits += result.count;
  totals.corrected += query.corrected;
  totals.shown += page.length;
  if (result.count === 0) totals.empty++;
  if (aloud) console.log(page);
}

for (let n = 0; n < 100 + queries / 2; n++) add(writeArticle(n));
console.log(`${articles.length} articles, ${postings.size} terms`);
for (let n = 0; n < queries; n++) answer(ask(), n < 4);
console.log(
  `${totals.hits} hits, ${totals.empty} empty pages, ${totals.corrected} corrections, ${totals.shown} characters shown`,
);
