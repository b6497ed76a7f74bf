const CODE = [
  "push", 0, "store", 0, "push", 0.5, "store", 1,
  "load", 1, "load", 0, "push", 7, "mod", "add", "store", 1,
  "load", 0, "push", "x", "pair", "first", "push", 1, "add", "dup", "store", 0,
  "limit", "less", "jump_if", 8, "load", 1, "halt",
];

function run(code, limit) {
  const stack = [], slots = [null, null];
  let pc = 0, right;
  for (;;) {
    switch (code[pc++]) {
      case "push": stack.push(code[pc++]); break;
      case "load": stack.push(slots[code[pc++]]); break;
      case "store": slots[code[pc++]] = stack.pop(); break;
      case "add": right = stack.pop(); stack.push(stack.pop() + right); break;
      case "mod": right = stack.pop(); stack.push(stack.pop() % right); break;
      case "less": right = stack.pop(); stack.push(stack.pop() < right); break;
      case "pair": right = stack.pop(); stack.push([stack.pop(), right]); break;
      case "first": stack.push(stack.pop()[0]); break;
      case "dup": stack.push(stack[stack.length - 1]); break;
      case "limit": stack.push(limit); break;
      case "jump_if": pc = stack.pop() ? code[pc] : pc + 1; break;
      default: return stack.pop();
    }
  }
}

let total = 0;
for (let i = 0; i < 20; i++) total += run(CODE, Number(process.argv[2]) + i);
console.log(String(total));
