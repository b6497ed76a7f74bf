// The twin of main.ce. Each row has a loop of its own, so that its call stays monomorphic.
import {dlopen} from "bun:ffi"

const [library, only] = process.argv.slice(2)
const c = dlopen(library, {
  add: {args: ["i32", "i32"], returns: "i32"},
  scale: {args: ["f64", "f64"], returns: "f64"},
  mix: {args: ["i32", "i32", "i32", "i32", "i32", "i32"], returns: "i32"},
  first_byte: {args: ["ptr"], returns: "i32"},
  weekday: {args: ["i32"], returns: "cstring"},
  last_byte: {args: ["ptr", "u64_fast"], returns: "i32"},
  divide: {args: ["i32", "i32", "ptr"], returns: "i32"},
  counter_new: {returns: "ptr"},
  counter_next: {args: ["ptr"], returns: "i32"}
}).symbols

const CALLS = 5000000
const lines = ["the quick brown fox jumps over the lazy dog", "a wonderful afternoon with the lazy river"]
const bytes = Buffer.from(lines[0]), counter = c.counter_new()
const scratch = Buffer.alloc(256), remainder = new Int32Array(1)

function terminated(line) {
  scratch[scratch.write(line)] = 0
  return scratch
}

function time(name, call) {
  if (!name.includes(only)) return
  const loop = new Function("call", `/* ${name} */ let sum = 0; for (let i = 0; i < ${CALLS}; i++) sum += call(i); return sum`)
  const start = Bun.nanoseconds(), sum = loop(call)
  console.log(`${name}\t${(Bun.nanoseconds() - start) / CALLS}\t${sum}`)
}

time("two integers", i => c.add(i, 7))
time("two doubles", i => c.scale(i, 0.5))
time("six integers", i => c.mix(i, 1, 2, 3, 4, i))
time("a text in", i => c.first_byte(terminated(lines[i % 2])))
time("a text out", i => c.weekday(i).length)
time("a buffer in", () => c.last_byte(bytes, bytes.length))
time("an out-parameter", i => c.divide(i, 1000, remainder) + remainder[0])
time("a handle", () => c.counter_next(counter))
