// The twin of scanner.ce: scanner.js LOG.
const ENTRY = /^\S+ (\d\d):[\d:,]+ \[([^\]]+)\] ([A-Z]+) [\w.]+\.(\w+) - /
const FRAME = /^\s+at (com\.example[\w.]*)\(\w+\.java:(\d+)\)$/
const THROWN = /^(?:\w+\.)+(\w+(?:Exception|Error))\b/
const QUERY = /Executed in (\d+)ms: .*?\b(?:from|into|update) (\w+)/i
const HOST = /https?:\/\/([^/\s]+)/
const SECRET = /\b(?:\d{4}[ -]?){3}\d{4}\b|\b(?:token|password|secret)=\S+/g

function summary(contents) {
  const totals = new Map()
  const add = (key, amount) => totals.set(key, (totals.get(key) ?? 0) + amount)
  for (const line of contents.split("\n")) {
    const entry = ENTRY.exec(line)
    if (entry === null) {
      const found = FRAME.exec(line) ?? THROWN.exec(line)
      if (found) add(found[1], 1)
      continue
    }
    add(entry[3], 1)
    const query = QUERY.exec(line), host = HOST.exec(line)
    if (query) add(query[2], Number(query[1]))
    if (host) add(host[1], 1)
    add("kept", line.replace(SECRET, "***").length)
  }
  return `${totals.size} ${[...totals.values()].reduce((sum, total) => sum + total, 0)}`
}

const whole = require("node:fs").readFileSync(process.argv[2], "latin1"), start = performance.now()
const checksum = summary(whole)
console.log(`scanner\t${(performance.now() - start) * 1e6}\t${checksum}`)
