const satisfy = (test) => (source, at) => (test(source[at]) ? { value: source[at], at: at + 1 } : null);
const symbol = (c) => satisfy((other) => other === c);
const map = (parser, change) => (source, at) => {
  const result = parser(source, at);
  return result && { value: change(result.value), at: result.at };
};
const either = (first, second) => (source, at) => first(source, at) || second(source, at);
const pair = (first, second) => (source, at) => {
  const left = first(source, at), right = left && second(source, left.at);
  return right && { value: [left.value, right.value], at: right.at };
};
const many = (parser) => (source, at) => {
  const values = [];
  for (let result; (result = parser(source, at)); at = result.at) values.push(result.value);
  return { value: values, at };
};
const OPERATORS = {
  "+": (a, b) => (x) => a(x) + b(x),
  "-": (a, b) => (x) => a(x) - b(x),
  "*": (a, b) => (x) => (a(x) * b(x)) % 10007,
};
const chain = (operand, operator) => map(pair(operand, many(pair(operator, operand))),
  (parts) => parts[1].reduce((left, step) => OPERATORS[step[0]](left, step[1]), parts[0]));
const digit = satisfy((c) => c >= "0" && c <= "9");
const constant = map(pair(digit, many(digit)), (parts) => {
  const value = Number(parts[0] + parts[1].join(""));
  return () => value;
});
const group = map(pair(symbol("("), pair((source, at) => sum(source, at), symbol(")"))), (parts) => parts[1][0]);
const atom = either(constant, either(map(symbol("x"), () => (x) => x), group));
const sum = chain(chain(atom, symbol("*")), either(symbol("+"), symbol("-")));

let checksum = 0;
for (let i = 0; i < Number(process.argv[2]); i++) {
  const formula = sum(`(x+${i})*(x*x+17*x+3)+(42*(x+1)*(x+2)+x*(x+99))*7+1000*x-x`, 0).value;
  for (let x = 0; x < 40; x++) checksum = (checksum + formula(x)) % 1000003;
}
console.log(String(checksum));
