// Six simple bots play limit hold'em. Which temperament wins?
const pluck = (list, key) => list.map((item) => item[key]);
const sumBy = (list, measure) => list.reduce((sum, item) => sum + measure(item), 0);
const unique = (list) => list.filter((item, i) => list.indexOf(item) === i);

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const item of list) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function bestBy(list, score) {
  const scores = list.map(score);
  const top = Math.max(...scores);
  return list.filter((_, i) => scores[i] === top);
}

function shuffled(list, random) {
  const out = [...list];
  for (let i = out.length - 1; i > 0; i--) {
    const j = random(i + 1);
    [out[i], out[j]] = [out[j], out[i]];
  }
  return out;
}

const FACES = "23456789TJQKA";
const KINDS = ["high card", "pair", "two pair", "trips", "straight", "flush", "full house", "quads", "straight flush"];
const DECK = Array.from({ length: 52 }, (_, i) => ({
  rank: (i % 13) + 2,
  face: FACES[i % 13],
  suit: "cdhs"[Math.floor(i / 13)],
}));

function straight(cards) {
  const ranks = unique(pluck(cards, "rank"));
  if (ranks[0] === 14) ranks.push(1);
  return ranks.find((rank, i) => ranks[i + 4] === rank - 4);
}

function hand(kind, ranks) {
  const level = KINDS.indexOf(kind);
  return {
    kind,
    level,
    score: [0, 1, 2, 3, 4].map((i) => ranks[i] ?? 0).reduce((score, rank) => score * 15 + rank, level),
  };
}

function evaluate(unsorted) {
  const cards = unsorted.toSorted((a, b) => b.rank - a.rank);
  const flush = [...groupBy(cards, (card) => card.suit).values()].find((suit) => suit.length >= 5);
  const sets = [...groupBy(cards, (card) => card.face).values()].sort(
    (a, b) => b.length - a.length || b[0].rank - a[0].rank,
  );
  const most = sets[0].length;
  const next = sets[1]?.length ?? 0;

  function withKickers(count, kickers) {
    const made = sets.slice(0, count).map((set) => set[0].rank);
    const others = pluck(cards, "rank").filter((rank) => !made.includes(rank));
    return made.concat(others.slice(0, kickers));
  }

  if (flush && straight(flush)) return hand("straight flush", [straight(flush)]);
  if (most === 4) return hand("quads", withKickers(1, 1));
  if (most === 3 && next >= 2) return hand("full house", withKickers(2, 0));
  if (flush) return hand("flush", pluck(flush, "rank"));
  const run = straight(cards);
  if (run) return hand("straight", [run]);
  if (most === 3) return hand("trips", withKickers(1, 2));
  if (next === 2) return hand("two pair", withKickers(2, 1));
  if (most === 2) return hand("pair", withKickers(1, 3));
  return hand("high card", pluck(cards, "rank"));
}

const show = (cards) => cards.map((card) => card.face + card.suit).join(" ");

const ANTE = 5;
const STREETS = [
  { shown: 0, bet: 10 },
  { shown: 3, bet: 10 },
  { shown: 4, bet: 20 },
  { shown: 5, bet: 20 },
];

let seed = 2718;

function random(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

const players = [
  { name: "Rock", calls: 0.5, raises: 0.75 },
  { name: "Station", calls: 0.15 },
  { name: "Maniac", calls: 0.2, raises: 0.35, bluffs: 20 },
  { name: "Shark", calls: 0.4, raises: 0.55, bluffs: 6, countsOdds: true },
  { name: "Mouse", calls: 0.6 },
  { name: "Regular", calls: 0.35, raises: 0.6, countsOdds: true },
];
for (const player of players) {
  player.chips = 0;
  player.pots = 0;
}

function strength(seat, board) {
  const [a, b] = seat.hole;
  if (board.length === 0) {
    return (a.rank + b.rank) / 50 + (a.rank === b.rank ? 0.35 : 0) + (a.suit === b.suit ? 0.08 : 0);
  }
  seat.hand = evaluate(seat.hole.concat(board));
  return 0.1 + seat.hand.level * 0.2 + Math.max(a.rank, b.rank) / 70;
}

function decide(seat, owed, pot) {
  const player = seat.player;
  if (player.raises && seat.strength >= player.raises) return "raise";
  if (player.bluffs && random(100) < player.bluffs) return "raise";
  if (owed === 0 || seat.strength >= player.calls) return "call";
  return player.countsOdds && owed / (pot + owed) < seat.strength / 3 ? "call" : "fold";
}

const live = (seats) => seats.filter((seat) => !seat.folded);
const potOf = (seats) => sumBy(seats, (seat) => seat.paid);
const actions = { call: 0, fold: 0, raise: 0 };

function bettingRound(seats, bet) {
  let price = Math.max(...pluck(seats, "paid"));
  let raises = 0;
  let toAct = live(seats).length;
  let turn = 0;
  while (toAct > 0 && live(seats).length > 1) {
    const seat = seats[turn++ % seats.length];
    if (seat.folded) continue;
    let action = decide(seat, price - seat.paid, potOf(seats));
    if (action === "raise" && raises === 3) action = "call";
    actions[action]++;
    if (action === "raise") {
      raises++;
      price += bet;
      toAct = live(seats).length;
    }
    if (action === "fold") seat.folded = true;
    else seat.paid = price;
    toAct--;
  }
}

function play(deal) {
  const deck = shuffled(DECK, random);
  const seats = players.map((_, i) => ({
    player: players[(deal + i) % players.length],
    hole: [deck.pop(), deck.pop()],
    paid: ANTE,
  }));
  let board = [];
  for (const street of STREETS) {
    if (live(seats).length === 1) break;
    board = deck.slice(0, street.shown);
    for (const seat of live(seats)) seat.strength = strength(seat, board);
    bettingRound(seats, street.bet);
  }
  const left = live(seats);
  const winners = left.length === 1 ? left : bestBy(left, (seat) => seat.hand.score);
  const pot = potOf(seats);
  for (const seat of seats) seat.player.chips -= seat.paid;
  winners.forEach((seat, i) => {
    seat.player.chips += Math.floor(pot / winners.length) + (i === 0 ? pot % winners.length : 0);
    seat.player.pots++;
  });
  return {
    pot,
    winner: winners[0].player.name,
    kind: left.length === 1 ? "no showdown" : winners[0].hand.kind,
    cards: winners[0].hole.concat(board),
  };
}

const history = Array.from({ length: Number(process.argv[2] ?? 100) }, (_, deal) => play(deal));
const byKind = groupBy(history, (deal) => deal.kind);

for (const player of players.toSorted((a, b) => b.chips - a.chips)) {
  console.log(`${player.name}: ${player.chips} chips, ${player.pots} pots`);
}
console.log(`${actions.call} calls, ${actions.raise} raises, ${actions.fold} folds`);
for (const kind of ["no showdown", ...KINDS]) {
  const deals = byKind.get(kind);
  if (!deals) continue;
  const biggest = bestBy(deals, (deal) => deal.pot)[0];
  const mean = Math.round(sumBy(deals, (deal) => deal.pot) / deals.length);
  console.log(
    `${kind}: ${deals.length} pots of ${mean}; ${biggest.winner} took ${biggest.pot} with ${show(biggest.cards)}`,
  );
}
