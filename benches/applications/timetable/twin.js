// Improves a school timetable by N steps of local search, undoing the moves that the scoring rules reject.
"use strict";

const DAYS = 5;
const PERIODS = 7;
const SLOTS = DAYS * PERIODS;
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

// A teacher, a class or a room: anything that can be in only one lesson at a time.
class Resource {
  constructor(name, rules) {
    this.name = name;
    this.rules = rules;
    this.week = times(SLOTS, () => []);
  }
  day(day) {
    return this.week.slice(day * PERIODS, (day + 1) * PERIODS);
  }
  dayCost(day) {
    const periods = this.day(day);
    return this.rules.reduce((sum, rule) => sum + rule.weight * rule.faults(periods, this), 0);
  }
}

class Teacher extends Resource {
  constructor(name, away) {
    super(name, RULES.teacher);
    this.away = new Set(away);
  }
}

class Group extends Resource {
  constructor(name, size) {
    super(name, RULES.group);
    this.size = size;
  }
}

class Room extends Resource {
  constructor(name, seats, equipment) {
    super(name, RULES.room);
    this.seats = seats;
    this.equipment = new Set(equipment);
  }
}

class Lesson {
  slot = -1;
  room = null;
  constructor(subject, group, teacher) {
    this.subject = subject;
    this.group = group;
    this.teacher = teacher;
  }
  get users() {
    return [this.teacher, this.group, this.room];
  }
}

class Schedule {
  undoLog = [];
  place(lesson, slot, room) {
    if (lesson.room !== null) {
      for (const user of lesson.users) user.week[lesson.slot] = user.week[lesson.slot].filter((other) => other !== lesson);
    }
    lesson.slot = slot;
    lesson.room = room;
    for (const user of lesson.users) user.week[slot].push(lesson);
  }
  move(lesson, slot, room) {
    this.undoLog.push({ lesson, slot: lesson.slot, room: lesson.room });
    this.place(lesson, slot, room);
  }
  commit() {
    this.undoLog = [];
  }
  rollBack() {
    while (this.undoLog.length > 0) {
      const { lesson, slot, room } = this.undoLog.pop();
      this.place(lesson, slot, room);
    }
  }
}

function countLessons(periods, isFaulty) {
  let count = 0;
  periods.forEach((lessons, period) => {
    for (const lesson of lessons) if (isFaulty(lesson, period)) count++;
  });
  return count;
}

// Each rule counts the faults in one day of one resource, and has a weight.
class Rule {
  constructor(name, weight) {
    this.name = name;
    this.weight = weight;
  }
}

class Clashes extends Rule {
  faults(periods) {
    return periods.reduce((sum, lessons) => sum + Math.max(0, lessons.length - 1), 0);
  }
}

class Absences extends Rule {
  faults(periods, teacher) {
    return countLessons(periods, (lesson) => teacher.away.has(lesson.slot));
  }
}

class WrongRooms extends Rule {
  faults(periods, room) {
    return countLessons(periods, (lesson) => lesson.group.size > room.seats || !room.equipment.has(lesson.subject.needs));
  }
}

class Repeats extends Rule {
  faults(periods) {
    const seen = new Set();
    const total = countLessons(periods, (lesson) => {
      seen.add(lesson.subject.name);
      return true;
    });
    return total - seen.size;
  }
}

class Gaps extends Rule {
  faults(periods) {
    const isBusy = (lessons) => lessons.length > 0;
    const first = periods.findIndex(isBusy);
    if (first < 0) return 0;
    return periods.findLastIndex(isBusy) - first + 1 - periods.filter(isBusy).length;
  }
}

class DailyLimit extends Rule {
  constructor(limit, weight) {
    super("long days", weight);
    this.limit = limit;
  }
  faults(periods) {
    return Math.max(0, countLessons(periods, () => true) - this.limit);
  }
}

class Mornings extends Rule {
  constructor(lastPeriod, weight) {
    super("late lessons", weight);
    this.lastPeriod = lastPeriod;
  }
  faults(periods) {
    return countLessons(periods, (lesson, period) => lesson.subject.hard && period > this.lastPeriod);
  }
}

const clashes = new Clashes("clashes", 100);
const RULES = {
  teacher: [clashes, new Absences("absences", 60), new Gaps("teacher gaps", 1), new DailyLimit(5, 4)],
  group: [clashes, new Repeats("repeats", 6), new Gaps("class gaps", 8), new Mornings(4, 2)],
  room: [clashes, new WrongRooms("wrong rooms", 40)],
};

function report(resources) {
  const faults = new Map();
  let cost = 0;
  for (const resource of resources) {
    for (const rule of resource.rules) {
      let count = 0;
      for (let day = 0; day < DAYS; day++) count += rule.faults(resource.day(day), resource);
      faults.set(rule.name, (faults.get(rule.name) ?? 0) + count);
      cost += count * rule.weight;
    }
  }
  return `cost ${cost}: ${[...faults.keys()].sort().map((name) => `${name} ${faults.get(name)}`).join(", ")}`;
}

const SUBJECTS = [
  { name: "maths", hours: 5, needs: "desks", hard: true },
  { name: "english", hours: 5, needs: "desks", hard: true },
  { name: "science", hours: 4, needs: "lab", hard: true },
  { name: "french", hours: 3, needs: "desks", hard: false },
  { name: "history", hours: 3, needs: "desks", hard: false },
  { name: "art", hours: 2, needs: "easels", hard: false },
  { name: "music", hours: 2, needs: "piano", hard: false },
  { name: "sport", hours: 3, needs: "gym", hard: false }
];
const FITTINGS = ["lab", "easels", "piano", "gym", "lab"];
const TABU_LENGTH = 8;

let seed = 1905;
function randomBelow(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}
const pick = (choices) => choices[randomBelow(choices.length)];

const groups = times(12, (i) => new Group(`class ${i}`, 20 + randomBelow(11)));
const rooms = times(16, (i) => new Room(`room ${i}`, 34 - 2 * (i % 5), ["desks", FITTINGS[i % 5]]));
const teachers = times(3 * SUBJECTS.length, (i) => new Teacher(`teacher ${i}`, times(4, () => randomBelow(SLOTS))));
const resources = [...groups, ...rooms, ...teachers];

const schedule = new Schedule();
const lessons = [];
groups.forEach((group, g) => SUBJECTS.forEach((subject, s) => {
  for (let hour = 0; hour < subject.hours; hour++) {
    const lesson = new Lesson(subject, group, teachers[s * 3 + (g % 3)]);
    schedule.place(lesson, randomBelow(SLOTS), pick(rooms));
    lessons.push(lesson);
  }
}));

// A change of room, of time, or a swap of times with whatever the class has then.
function propose(lesson) {
  const roll = randomBelow(10);
  if (roll < 2) return [{ lesson, slot: lesson.slot, room: pick(rooms) }];
  const slot = randomBelow(SLOTS);
  const other = lesson.group.week[slot][0];
  if (roll < 5 || !other || other === lesson) return [{ lesson, slot, room: pick(rooms) }];
  return [{ lesson, slot, room: other.room }, { lesson: other, slot: lesson.slot, room: lesson.room }];
}

// The days of resources whose cost these changes can alter, each once.
function affected(changes) {
  const seen = new Set();
  const found = [];
  const note = (resource, slot) => {
    const day = Math.floor(slot / PERIODS);
    const key = `${resource.name}/${day}`;
    if (seen.has(key)) return;
    seen.add(key);
    found.push({ resource, day });
  };
  for (const { lesson, slot, room } of changes) {
    for (const resource of lesson.users) note(resource, lesson.slot);
    for (const resource of [lesson.teacher, lesson.group, room]) note(resource, slot);
  }
  return found;
}

const costOf = (days) => days.reduce((sum, { resource, day }) => sum + resource.dayCost(day), 0);

const tabu = new Set();
const recent = new Array(TABU_LENGTH).fill(null);
const outcome = { accepted: 0, undone: 0, skipped: 0, gain: 0 };

function attempt(tolerance) {
  const lesson = pick(lessons);
  if (tabu.has(lesson)) {
    outcome.skipped++;
    return;
  }
  const changes = propose(lesson);
  const days = affected(changes);
  const before = costOf(days);
  for (const change of changes) schedule.move(change.lesson, change.slot, change.room);
  const delta = costOf(days) - before;
  if (delta > tolerance) {
    schedule.rollBack();
    outcome.undone++;
    return;
  }
  schedule.commit();
  const place = outcome.accepted++ % TABU_LENGTH;
  tabu.delete(recent[place]);
  tabu.add(lesson);
  recent[place] = lesson;
  outcome.gain -= delta;
}

console.log(`start ${report(resources)}`);
const steps = Number(process.argv[2]);
for (let step = 0; step < steps; step++) attempt(Math.floor((10 * (steps - step)) / steps));
console.log(`end ${report(resources)}`);
console.log(`accepted ${outcome.accepted}, undone ${outcome.undone}, skipped ${outcome.skipped}, gain ${outcome.gain}`);
console.log(`monday ${groups[0].day(0).map((booked) => booked[0]?.subject.name ?? "-").join(" ")}`);
