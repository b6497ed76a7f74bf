// The twin of main.ce.
const LARGE = 10000
const array = (length, element) => Array.from({length}, (_, i) => element(i))
const few = [array(8, i => i * 3), array(8, i => i * 5)], many = array(LARGE, i => i * 48271 % 1000003)
// These are made at run time, since the engines remember the result of splitting a literal.
const lines = ["the quick brown fox jumps over the lazy dog ", " a wonderful afternoon with the lazy river"]
  .map(line => [...line].join(""))
const large = array(2, i => (lines[0] + lines[1]).repeat(500) + `${i} `)
const wide = array(2, i => (lines[0] + "привет мир €" + lines[1]).repeat(500) + `${i} `)
const words = line => line.split(" ")
const line_words = lines.map(words), large_words = large.map(words), wide_words = wide.map(words)
const keys = array(2000, i => `key ${many[i]}`), dictionary = Object.fromEntries(keys.map(key => [key, key.length]))
const numerals = ["12345", "3.25", "-7", "1234567.891"], moments = ["2024-01-15T10:20:30Z", "1999-12-31T23:59:59Z"]
const entries = ["2024-01-15 Grocery store", "2023-12-01   Rent for December"]

function product(id, suffix) {
  const name = `Product ${id}${suffix}`, note = "An ordinary article, sold by the piece."
  return {available: true, id, name, note, price: many[id] / 4, size: {depth: 3, height: id % 200}, tags: ["new", "imported"]}
}

const products = array(1000, i => product(i, "")), wide_products = array(1000, i => product(i, "€"))
const documents = {
  small: JSON.stringify(products[7]),
  large: JSON.stringify(products),
  wide: JSON.stringify(wide_products),
  fractions: JSON.stringify(array(5000, i => i / 7))
}
const bytes = {large: Buffer.from(large[0]), wide: Buffer.from(wide[0])}

function last(string) {
  return string.length + string.charCodeAt(string.length - 1)
}

function fromKeys(names, value) {
  const result = {}
  for (const name of names) result[name] = value
  return result
}

let sink = 0

function total(operation, count) {
  let sum = 0
  for (let i = 0; i < count; i++) sum += operation(i)
  return sum
}

function nanoseconds(operation, count) {
  const start = performance.now()
  sink += total(operation, count)
  return (performance.now() - start) * 1e6
}

function measure(name, operation) {
  if (!name.includes(process.argv[2] ?? "")) return
  let count = 1
  // The second pass comes after the JIT has compiled the operation.
  for (let pass = 0; pass < 2; pass++) while (nanoseconds(operation, count) < 2e6) count *= 2
  console.log(`${name}\t${Math.min(...array(20, () => nanoseconds(operation, count))) / count}\t${total(operation, 8)}`)
}

// Arrays
measure("fill 8", i => new Array(8).fill(i).length)
measure("fill large", i => new Array(LARGE).fill(i).length)
measure("copy 8", i => few[i % 2].slice()[1])
measure("copy large", i => many.slice(i % 2)[1])
measure("concatenate 8", i => few[0].concat(few[i % 2])[9])
measure("map 8", i => few[i % 2].map(n => n + 1)[1])
measure("map large", i => many.map(n => n + i)[1])
measure("filter large", i => many.filter(n => n % 4 == i % 4).length)
measure("reduce large", i => many.reduce((sum, n) => sum + n, i))
measure("find large", i => many.indexOf(many[LARGE - 1 - i % 2]))
measure("every large", i => many.every(n => n > -1 - i) ? 1 : 0)
measure("reverse large", i => many.toReversed()[i % 2])
measure("sort 8 words", i => line_words[i % 2].toSorted()[2].length)
measure("sort numbers", i => many.toSorted((a, b) => a - b)[i % 9])
measure("sort words", i => keys.toSorted()[i % 9].length)
measure("sort records", i => products.toSorted((a, b) => a.price - b.price)[i % 9].id)

// Records
measure("keys 7", i => Object.keys(products[i % 9])[1].length)
measure("keys large", i => Object.keys(dictionary).sort()[i % 9].length)
measure("record copy 7", i => ({...products[i % 9]}).name.length)
measure("record merge", i => ({...products[i % 9], id: i}).id)
measure("record from keys", i => fromKeys(keys, i)[keys[1]])
measure("record look-up", i => dictionary[keys[i % keys.length]])
measure("meme", i => Object.create(products[i % 9]).id)
measure("stone", i => Object.freeze({id: i, tags: Object.freeze([i])}).id)

// Texts
measure("split line", i => lines[i % 2].split(" ").length)
measure("characters line", i => lines[i % 2].split("").length)
measure("search line", i => lines[i % 2].indexOf("lazy river!"))
measure("replace line", i => last(lines[i % 2].replaceAll("the", "a")))
measure("upper line", i => last(lines[i % 2].toUpperCase()))
measure("slice line", i => last(lines[i % 2].slice(3, -3)))
measure("trim line", i => last(lines[i % 2].trim()))
measure("join line", i => last(line_words[i % 2].join(" ")))
measure("compare line", i => lines[1 - i % 2] < lines[i % 2] ? 1 : 0)
measure("split large", i => large[i % 2].split(" ").length)
measure("characters large", i => large[i % 2].split("").length)
measure("search large", i => large[i % 2].indexOf("lazy river!"))
measure("replace large", i => last(large[i % 2].replaceAll("the", "a")))
measure("upper large", i => last(large[i % 2].toUpperCase()))
measure("slice large", i => last(large[i % 2].slice(3, -3)))
measure("trim large", i => last(large[i % 2].trim()))
measure("join large", i => last(large_words[i % 2].join(" ")))
measure("compare large", i => large[1 - i % 2] < large[i % 2] ? 1 : 0)
measure("split wide", i => wide[i % 2].split(" ").length)
measure("characters wide", i => wide[i % 2].split("").length)
measure("search wide", i => wide[i % 2].indexOf("lazy river!"))
measure("replace wide", i => last(wide[i % 2].replaceAll("the", "a")))
measure("upper wide", i => last(wide[i % 2].toUpperCase()))
measure("slice wide", i => last(wide[i % 2].slice(3, -3)))
measure("trim wide", i => last(wide[i % 2].trim()))
measure("join wide", i => last(wide_words[i % 2].join(" ")))
measure("compare wide", i => wide[1 - i % 2] < wide[i % 2] ? 1 : 0)
measure("template", i => last(`item ${i} of ${lines[i % 2]}`))
measure("template wide", i => last(`€ ${i} of ${lines[i % 2]}`))
measure("starts_with", i => lines[i % 2].startsWith("the quick") ? 1 : 0)
measure("repeat", i => last("-".repeat(1 + i % 20)))
measure("format", i => last("{name} costs {price}".replace(/\{(\w+)\}/g, (_, key) => products[i % 9][key])))
measure("is_letter", i => /\p{Alphabetic}/u.test(wide[0][i % 99]) ? 1 : 0)

// Regexes
measure("regex extract", i => /^(\d{4})-(\d\d)-(\d\d)\s+(.*)$/.exec(entries[i % 2]).length)
measure("regex search line", i => lines[i % 2].search(/l[a-z]+y/))
measure("regex split large", i => large[i % 2].split(/\s+/).length)
measure("regex replace large", i => last(large[i % 2].replace(/[aeiou]+/g, "_")))
measure("regex replace wide", i => last(wide[i % 2].replace(/[aeiou]+/g, "_")))

// Numbers
measure("parse number", i => Number(numerals[i % 4]))
measure("integer text", i => last(String(i * 977)))
measure("fraction text", i => last(String(i / 7)))
measure("two decimals", i => last((i * 1.37).toFixed(2)))
measure("radix text", i => last((i * 977).toString(16)))
measure("round", i => Math.round(i / 7))
measure("sine", i => Math.floor(Math.sin(i) * 1000))
measure("logarithm", i => Math.floor(Math.log(i + 1) * 1000))
measure("power", i => Math.floor(Math.pow(i + 1, 0.3) * 1000))
measure("fit", i => (i & 255) ^ (i >>> 3))
measure("random", i => Math.random() < 1 ? 1 : 0)

// Modules
measure("json encode small", i => JSON.stringify(products[i % 9]).length)
measure("json encode large", i => JSON.stringify(products).length)
measure("json encode wide", i => JSON.stringify(wide_products).length)
measure("json encode indented", i => JSON.stringify(products, null, 2).length)
measure("json decode small", i => JSON.parse(documents.small).id)
measure("json decode large", i => JSON.parse(documents.large).length)
measure("json decode wide", i => JSON.parse(documents.wide).length)
measure("json decode fractions", i => JSON.parse(documents.fractions).length)
measure("time text", i => last(new Date(i % 9999 * 86461000).toISOString()))
measure("time parse", i => Date.parse(moments[i % 2]) / 1000)
measure("utf-8 encode large", i => Buffer.from(large[i % 2]).length)
measure("utf-8 encode wide", i => Buffer.from(wide[i % 2]).length)
measure("utf-8 decode large", i => last(bytes.large.toString()))
measure("utf-8 decode wide", i => last(bytes.wide.toString()))
measure("blob read", i => bytes.large.readUInt16BE(i % 999))
