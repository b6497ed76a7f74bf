const TABLE = `ada lovelace,"london, england",analytical engine,1815
grace hopper,"new york, ""usa""",compilers and bugs,1906
`.repeat(300);
const WIDE = `σοφία κοβαλέφσκαγια,"μόσχα, ρωσία",equations,1850\n`.repeat(100);

function parse(source) {
  const fields = [];
  let field = "", quoted = false;
  for (let i = 0; i < source.length; i++) {
    const c = source[i];
    if (c === '"') {
      if (quoted && source[i + 1] === '"') { field += c; i++; }
      else quoted = !quoted;
    } else if (!quoted && (c === "," || c === "\n")) {
      fields.push(field);
      field = "";
    } else field += c;
  }
  return fields;
}

function rotate(word, shift) {
  let out = "";
  for (let i = 0; i < word.length; i++) {
    const code = word.charCodeAt(i);
    out += code >= 97 && code <= 122 ? String.fromCharCode(((code - 97 + shift) % 26) + 97) : word[i];
  }
  return out;
}

function distance(a, b) {
  let previous = [];
  for (let j = 0; j <= b.length; j++) previous.push(j);
  for (let i = 1; i <= a.length; i++) {
    const current = [i];
    for (let j = 1; j <= b.length; j++) {
      current[j] = Math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    previous = current;
  }
  return previous[b.length];
}

let total = 0;
for (let pass = 0; pass < Number(process.argv[2]); pass++) {
  for (const field of parse(TABLE).concat(parse(WIDE))) total += distance(field, rotate(field, pass));
}
console.log(String(total));
