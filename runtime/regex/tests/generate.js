// Prints random regexes and texts with Node's answers: node generate.js COUNT SEED
//
// Each line is [body, flags, text, matches]. A match is the start and end of each of its groups in code points, with
// -1 for an unused one. `matches` is null if the body is not a regex.

const vm = require("node:vm");

const [count, seed] = process.argv.slice(2).map(Number);
let state = seed;

/** @param {number} limit */
function below(limit) {
  state = (state + 0x9e3779b9) | 0;
  let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return ((mixed ^ (mixed >>> 15)) >>> 0) % limit;
}

/** @type {<T>(choices: T[]) => T} */
const pick = (choices) => choices[below(choices.length)];
/** @type {<T>(length: number, make: () => T) => T[]} */
const some = (length, make) => Array.from({ length }, make);
/** @param {string} text */
const words = (text) => text.split(" ");

const ALPHABETS = [
  "ab",
  "ab",
  "abc",
  "aAb ",
  "ab1 \n",
  "aB_-0,\r\n",
  "sSkKſ\u212a!",
  "aéÉÿµ\u00a0",
  "aяЯσςΣ\u2028",
  "a😀𐐀𐐨中á",
];
const CLASSES = words(
  String.raw`. . \w \W \d \D \s \S [^] [] [a-c] [A-Z] [a-zA-Z] [^a] [\W_] [^\W\d] [\s,-] [\0-ÿ] [à-я]`,
);
const PROPERTIES = words(String.raw`\p{L} \p{Lu} \P{Ll} \p{sc=Cyrl} \p{scx=Greek} [^\p{Lowercase}] [\P{L}a] \p{Emoji}`);
const COUNTS = words("* * * + + + ? ? {0} {1} {2} {3} {0,2} {1,2} {2,3} {2,} {1,20} {17}");
const SCRAPS = words(
  String.raw`( ) [ ] { } \ \k \k<n1> \8 \00 \c \cJ \x4 \u12 \u{110000} \a (? (?< (?<1>) {2,1} {,1} * | ^ - \p{l}`,
);

class Writer {
  groups = 0;
  /** @type {string[]} */
  names = [];

  /** @param {string[]} alphabet */
  constructor(alphabet) {
    this.alphabet = alphabet;
    this.isRegular = below(2) === 0;
  }

  character() {
    const character = pick(this.alphabet);
    const point = character.codePointAt(0) ?? 0;
    if (character > " " && character !== "-" && character !== "\u2028" && below(12)) return character;
    /** @param {string} half */
    const unit = (half) => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return below(2) ? `\\u{${point.toString(16)}}` : character.split("").map(unit).join("");
  }

  /** @param {number} depth @returns {string} */
  choice(depth) {
    const branch = () => some(pick([0, 1, 1, 1, 2, 2, 2, 3, 3, 5]), () => this.term(depth)).join("");
    return some(pick([1, 1, 1, 1, 2, 2, 3, depth ? 1 : 10]), branch).join("|");
  }

  /** @param {number} depth @returns {string} */
  term(depth) {
    if (below(9) === 0) return pick(["^", "$", "\\b", "\\b", "\\B"]);
    if (below(8) === 0 && !this.isRegular && depth) return `(${pick(words("?= ?! ?<= ?<!"))}${this.choice(depth - 1)})`;
    if (below(12) === 0) return some(2 + below(4), () => this.character()).join("");
    return this.atom(depth) + (below(5) < 2 ? pick(COUNTS) + pick(["", "", "?"]) : "");
  }

  /** @param {number} depth @returns {string} */
  atom(depth) {
    if (below(3) === 0 && depth) return `(${this.groupMark()}${this.choice(depth - 1)})`;
    if (below(6) === 0 && !this.isRegular && this.groups) {
      return this.names.length && below(2)
        ? `\\k<${pick(this.names)}>`
        : `\\${1 + below(this.groups + Number(below(8) === 0))}`;
    }
    if (below(4) === 0) return pick(below(10) ? CLASSES : PROPERTIES);
    if (below(8) === 0) return `[${pick(["", "^"])}${some(1 + below(3), () => this.character()).join("")}]`;
    return this.character();
  }

  groupMark() {
    if (below(5) < 2) return "?:";
    this.groups++;
    if (below(6)) return "";
    this.names.push(`n${this.groups}`);
    return `?<n${this.groups}>`;
  }
}

/** @returns {[body: string, flags: string, text: string]} */
function draw() {
  const alphabet = [...pick(ALPHABETS)];
  const body = [...(new Writer(alphabet).choice(pick([0, 1, 1, 2, 2, 3])) || "(?:)")];
  if (below(20) === 0) body.splice(below(body.length + 1), below(2), pick(SCRAPS));
  const flags = [..."ims"].filter(() => below(4) === 0).join("");
  const piece = () => pick(below(8) ? alphabet : [..."xZ9. "]).repeat(below(25) ? 1 : below(40));
  return [body.join(""), flags, some(below(pick([4, 8, 12, 24, 50, 120])), piece).join("")];
}

/**
 * This tries each start itself, since V8 can otherwise start between the halves of a surrogate pair.
 * @param {string} body @param {string} flags @param {string} text
 */
function answer(body, flags, text) {
  let regex;
  try {
    // Pit lets any punctuation be escaped.
    /** @type {(all: string, mark: string) => string} */
    const escaped = (all, mark) => (/[!-/:-@[-`{-~]/.test(mark) ? `\\x${mark.charCodeAt(0).toString(16)}` : all);
    regex = new RegExp(body.replace(/\\(.)/gsu, escaped), `${flags}duy`);
  } catch {
    return null;
  }
  const offsets = [0];
  const matches = [];
  for (const character of text) offsets.push(offsets[offsets.length - 1] + character.length);
  for (let at = 0; at < offsets.length; at++) {
    regex.lastIndex = offsets[at];
    const match = regex
      .exec(text)
      ?.indices?.flatMap((span) => span ?? [-1, -1])
      .map((offset) => offsets.indexOf(offset));
    if (!match) continue;
    matches.push(match);
    at = Math.max(at, match[1] - 1);
  }
  return matches;
}

// A case on which V8 runs away is dropped, with the rest of its batch.
const batch = new vm.Script("work()");
/** @type {string[]} */
const lines = [];
Object.assign(globalThis, {
  work() {
    for (const drawn of some(50, draw)) lines.push(JSON.stringify([...drawn, answer(...drawn)]));
  },
});
while (lines.length < count) {
  try {
    batch.runInThisContext({ timeout: 100 });
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
  }
}
console.log(lines.slice(0, count).join("\n"));
