// The twin of rows.ce.
import {Database} from "bun:sqlite"

const ROWS = 1000000
const db = new Database(":memory:")

function time(name, work) {
  const start = Bun.nanoseconds(), checksum = work()
  console.log(`${name}\t${(Bun.nanoseconds() - start) / ROWS}\t${checksum}`)
}

const weight = row => row[0] + row[1].length + row[2]

db.run("create table people (id integer primary key, name text, score real)")
time("insert", () => {
  const insert = db.prepare("insert into people values (?, ?, ?)")
  let changes = 0
  db.transaction(() => {
    for (let i = 0; i < ROWS; i++) changes += insert.run(i, `person number ${i}`, i + 0.5).changes
  })()
  return changes
})
time("select all", () => db.prepare("select * from people").values().reduce((sum, row) => sum + weight(row), 0))
time("select each by key", () => {
  const select = db.prepare("select * from people where id = ?")
  let sum = 0
  for (let i = 0; i < ROWS; i++) sum += weight(select.values(i * 7919 % ROWS)[0])
  return sum
})
