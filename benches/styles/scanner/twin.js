const SOURCE = `let total_weight = (12.5 + item[3]) * scale_factor; // running sum
if (total_weight >= 100) { report("too heavy", total_weight); } else { count = count + 1; }
`.repeat(400);

function analyze(source) {
  let at = 0, line = 1, depth = 0, deepest = 0, sum = 0;
  const counts = { name: 0, number: 0, string: 0, symbol: 0 };
  const peek = () => (at < source.length ? source[at] : "");
  const advance = () => {
    if (source[at] === "\n") line++;
    return source[at++];
  };
  const isNumeral = (c) => c >= "0" && c <= "9";
  const isWord = (c) => (c >= "a" && c <= "z") || (c >= "A" && c <= "Z") || c === "_";
  const skip = (test) => {
    while (peek() !== "" && test(peek())) advance();
  };
  const emit = (kind, start) => {
    counts[kind] += 1;
    sum = (sum * 31 + at - start + line) % 1000003;
  };
  const token = () => {
    const start = at, c = advance();
    if (c === " " || c === "\n") return;
    if (c === "/" && peek() === "/") return skip((next) => next !== "\n");
    if (isWord(c)) {
      skip((next) => isWord(next) || isNumeral(next));
      return emit("name", start);
    }
    if (isNumeral(c)) {
      skip((next) => isNumeral(next) || next === ".");
      return emit("number", start);
    }
    if (c === '"') {
      skip((next) => next !== '"');
      advance();
      return emit("string", start);
    }
    if ("([{".includes(c)) deepest = Math.max(deepest, ++depth);
    else if (")]}".includes(c)) depth--;
    emit("symbol", start);
  };
  while (at < source.length) token();
  return sum + deepest + counts.name + counts.symbol;
}

const size = Number(process.argv[2]);
let total = 0;
for (let pass = 0; pass < size; pass++) total += analyze(`pass${pass} ${SOURCE}`);
console.log(String(total));
