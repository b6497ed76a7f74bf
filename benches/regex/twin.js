// The twin of main.ce: twin.js LOG ONLY.
const [path, only = ""] = process.argv.slice(2)
const whole = require("node:fs").readFileSync(path, "latin1"), lines = whole.split("\n")

function measure(name, pattern, scan) {
  if (!name.includes(only)) return
  let checksum = 0
  const times = [0, 1, 2].map(() => {
    const start = performance.now()
    checksum = scan(pattern)
    return (performance.now() - start) * 1e6
  })
  console.log(`${name}\t${Math.min(...times)}\t${checksum}`)
}

const size = groups => groups.reduce((sum, group) => sum + (group ?? "").length, 0)
const linesWith = pattern => lines.reduce((sum, line) => sum + (pattern.test(line) ? 1 : 0), 0)
const fields = pattern => lines.reduce((sum, line) => sum + size(pattern.exec(line) ?? []), 0)
const pieces = pattern => lines.reduce((sum, line) => sum + line.split(pattern).length, 0)

// This is quicker than `matchAll`, and keeps no match.
function all(pattern) {
  let sum = 0
  for (let groups; (groups = pattern.exec(whole)); ) sum += size(groups)
  return sum
}

// Reading a character makes an engine that joins texts lazily finish the job.
const replaced = replacement => pattern => {
  const result = whole.replace(pattern, replacement)
  return result.charCodeAt(result.length >> 1) ? result.length : 0
}

measure("literal", /connection reset/g, all)
measure("words, any case", /timeout|refused|denied|panic|fatal/gi, all)
measure("lines with a word", /\b(?:ERROR|WARN)\b/, linesWith)
measure("anchored lines", /^(\S+) ERROR \[([\w-]+)\] (.*)$/gm, all)
measure("fields of each line", /^(\d{4}-\d\d-\d\d)T([\d:.]+)Z (\w+) +\[([\w-]+)\] (.*)$/, fields)
measure("requests", /"(GET|POST|PUT|DELETE) ([^ "]+) HTTP\/[\d.]+" (5\d\d) (\d+)/g, all)
measure("IP addresses", /\b(?:\d{1,3}\.){3}\d{1,3}\b/g, all)
measure("mail addresses", /[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g, all)
measure("identifiers", /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, all)
measure("keys and values", /(\w+)=("(?:[^"\\]|\\.)*"|\S+)/, fields)
measure("replace numbers", /\d+/g, replaced("#"))
measure("split each line", /[\s,;]+/, pieces)
