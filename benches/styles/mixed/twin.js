let state = 7;
const below = (n) => (state = (state * 48271) % 2147483647) % n;

function grow(depth) {
  const pick = below(depth === 0 ? 5 : 12);
  if (pick < 2) return below(100);
  if (pick === 2) return below(100) / 8;
  if (pick === 3) return ["x", "y", "scale"][below(3)];
  if (pick === 4) return [true, false, null][below(3)];
  return [["+", "*", "if", "max"][below(4)], grow(depth - 1), grow(depth - 1), grow(depth - 1)];
}

function evaluate(form, scope) {
  if (typeof form === "number") return form;
  if (typeof form === "string") return scope[form];
  if (!Array.isArray(form)) return form ? 1 : 0;
  const first = evaluate(form[1], scope);
  if (form[0] === "if") return evaluate(first > 20 ? form[2] : form[3], scope);
  if (form[0] === "max") return Math.max(first, evaluate(form[2], scope));
  if (form[0] === "*") return (first * evaluate(form[2], scope)) / 64;
  return first + evaluate(form[2], scope) + evaluate(form[3], scope);
}

const simplify = (form) => (Array.isArray(form) ? form.map(simplify) : typeof form === "boolean" ? (form ? 1 : 0) : form);

function flattenInto(leaves, form) {
  if (Array.isArray(form)) for (const part of form) flattenInto(leaves, part);
  else if (form !== null) leaves.push(form);
  return leaves;
}

const forms = Array.from({ length: 200 }, () => grow(6));
const size = Number(process.argv[2]);
let total = 0, words = 0;
for (let pass = 0; pass < size; pass++) {
  for (const form of forms) {
    total = (total + Math.floor(evaluate(form, { x: pass, y: 2.5, scale: 3 }))) % 1000003;
    words += flattenInto([], simplify(form)).filter((leaf) => typeof leaf === "string").length;
  }
}
console.log(`${total} ${words}`);
