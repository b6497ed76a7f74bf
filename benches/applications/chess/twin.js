// Plays N moves of a simplified chess against itself, with an alpha-beta search and a transposition table.
"use strict";

class Random {
  constructor(seed) { this.seed = seed; }
  next() { return (this.seed = (this.seed * 48271) % 2147483647); }
  below(n) { return this.next() % n; }
}

const WIDTH = 10;
const STRAIGHT = [-10, -1, 1, 10];
const DIAGONAL = [-11, -9, 9, 11];
const JUMPS = [-21, -19, -12, -8, 8, 12, 19, 21];
const KINDS = {
  p: { value: 100, steps: [], slides: false },
  n: { value: 320, steps: JUMPS, slides: false },
  b: { value: 330, steps: DIAGONAL, slides: true },
  r: { value: 500, steps: STRAIGHT, slides: true },
  q: { value: 900, steps: [...STRAIGHT, ...DIAGONAL], slides: true },
  k: { value: 0, steps: [...STRAIGHT, ...DIAGONAL], slides: false },
};
const SQUARES = Array.from({ length: 64 }, (_, i) => 21 + (i >> 3) * WIDTH + (i % 8));
const keyRandom = new Random(20240607);

class Piece {
  constructor(letter) {
    this.kind = letter.toLowerCase();
    this.side = letter === this.kind ? -1 : 1;
    const { value, steps, slides } = KINDS[this.kind];
    this.value = value;
    this.steps = steps;
    this.slides = slides;
    this.keys = Int32Array.from({ length: 120 }, () => keyRandom.next());
  }
}

const EDGE = { kind: "edge", side: 0 };
const PIECES = Object.fromEntries([..."PNBRQKpnbrqk"].map((letter) => [letter, new Piece(letter)]));
const TURN_KEY = keyRandom.next();

class Board {
  constructor(layout) {
    this.cells = new Array(120).fill(EDGE);
    this.side = 1;
    this.hash = 0;
    this.whiteKing = 0;
    this.blackKing = 0;
    for (const square of SQUARES) this.cells[square] = null;
    let at = 0;
    for (const letter of layout) {
      if (/\d/.test(letter)) at += Number(letter);
      else if (letter !== "/") this.put(SQUARES[at++], PIECES[letter]);
    }
  }

  put(square, piece) {
    const old = this.cells[square];
    if (old) this.hash ^= old.keys[square];
    this.cells[square] = piece;
    if (!piece) return;
    this.hash ^= piece.keys[square];
    if (piece.kind !== "k") return;
    if (piece.side === 1) this.whiteKing = square;
    else this.blackKing = square;
  }

  holds(square, side, kind) {
    const piece = this.cells[square];
    return piece !== null && piece.side === side && piece.kind === kind;
  }

  rayHits(square, step, side) {
    let at = square + step;
    while (this.cells[at] === null) at += step;
    const piece = this.cells[at];
    if (piece.side !== side) return false;
    return (piece.slides || (piece.kind === "k" && at === square + step)) && piece.steps.includes(step);
  }

  inCheck(side) {
    const king = side === 1 ? this.whiteKing : this.blackKing;
    const ahead = king - side * WIDTH;
    if (this.holds(ahead - 1, -side, "p") || this.holds(ahead + 1, -side, "p")) return true;
    if (JUMPS.some((step) => this.holds(king + step, -side, "n"))) return true;
    return KINDS.q.steps.some((step) => this.rayHits(king, step, -side));
  }

  // Every move of the side to play, including those that leave its king in check.
  moves() {
    const { cells, side } = this;
    const found = [];
    const add = (from, to) => found.push({ from, to, piece: cells[from], taken: cells[to] });
    for (const from of SQUARES) {
      const piece = cells[from];
      if (piece === null || piece.side !== side) continue;
      if (piece.kind === "p") {
        const ahead = from - side * WIDTH;
        if (cells[ahead] === null) {
          add(from, ahead);
          const atHome = Math.floor(from / WIDTH) === (side === 1 ? 8 : 3);
          if (atHome && cells[ahead - side * WIDTH] === null) add(from, ahead - side * WIDTH);
        }
        for (const to of [ahead - 1, ahead + 1]) if (cells[to]?.side === -side) add(from, to);
        continue;
      }
      for (const step of piece.steps) {
        for (let to = from + step; ; to += step) {
          const target = cells[to];
          if (target === null || target.side === -side) add(from, to);
          if (target !== null || !piece.slides) break;
        }
      }
    }
    return found;
  }

  legalMoves() {
    return this.moves().filter((move) => {
      this.play(move);
      const safe = !this.inCheck(-this.side);
      this.takeBack(move);
      return safe;
    });
  }

  passTurn() {
    this.side = -this.side;
    this.hash ^= TURN_KEY;
  }

  play(move) {
    const promotes = move.piece.kind === "p" && (move.to < 30 || move.to > 90);
    this.put(move.from, null);
    this.put(move.to, promotes ? PIECES[this.side === 1 ? "Q" : "q"] : move.piece);
    this.passTurn();
  }

  takeBack(move) {
    this.put(move.to, move.taken);
    this.put(move.from, move.piece);
    this.passTurn();
  }
}

const squareName = (square) => "abcdefgh"[(square % WIDTH) - 1] + (10 - Math.floor(square / WIDTH));
const moveName = (move) => squareName(move.from) + squareName(move.to);
const MATE = 100000;

function evaluate(board) {
  let score = 0;
  for (const square of SQUARES) {
    const piece = board.cells[square];
    if (piece === null) continue;
    const row = Math.floor(square / 10) - 2;
    const column = (square % 10) - 1;
    const centre = Math.min(row, 7 - row) + Math.min(column, 7 - column);
    let bonus = centre * 4;
    if (piece.kind === "p") bonus = centre * 2 + (piece.side === 1 ? 6 - row : row - 1) * 6;
    else if (piece.kind === "k") bonus = -centre * 5;
    score += piece.side * (piece.value + bonus);
  }
  return score * board.side;
}

function ordered(moves, hint) {
  const rank = (move) => {
    if (hint && hint.from === move.from && hint.to === move.to) return -MATE;
    return move.taken ? move.piece.value - 10 * move.taken.value : 0;
  };
  return moves.sort((a, b) => rank(a) - rank(b));
}

class Engine {
  constructor(board) {
    this.board = board;
    this.table = new Map();
    this.nodes = 0;
    this.hits = 0;
  }

  settle(alpha, beta, depth) {
    const { board } = this;
    this.nodes++;
    alpha = Math.max(alpha, evaluate(board));
    if (alpha >= beta || depth === 0) return alpha;
    for (const move of ordered(board.moves().filter((move) => move.taken !== null))) {
      board.play(move);
      if (!board.inCheck(-board.side)) alpha = Math.max(alpha, -this.settle(-beta, -alpha, depth - 1));
      board.takeBack(move);
      if (alpha >= beta) break;
    }
    return alpha;
  }

  negamax(alpha, beta, depth) {
    if (depth === 0) return this.settle(alpha, beta, 3);
    const { board } = this;
    this.nodes++;
    const known = this.table.get(board.hash);
    if (known && known.depth >= depth) {
      if (known.bound === "exact" || (known.bound === "lower" ? known.score >= beta : known.score <= alpha)) {
        this.hits++;
        return known.score;
      }
    }
    let best = -2 * MATE;
    let bestMove = null;
    for (const move of ordered(board.moves(), known?.move)) {
      board.play(move);
      if (!board.inCheck(-board.side)) {
        const score = -this.negamax(-beta, -Math.max(alpha, best), depth - 1);
        if (score > best) {
          best = score;
          bestMove = move;
        }
      }
      board.takeBack(move);
      if (best >= beta) break;
    }
    if (bestMove === null) return board.inCheck(board.side) ? -MATE - depth : 0;
    const bound = best <= alpha ? "upper" : best >= beta ? "lower" : "exact";
    this.table.set(board.hash, { depth, score: best, move: bestMove, bound });
    return best;
  }

  think(limit) {
    let score = 0;
    for (let depth = 1; depth <= limit; depth++) score = this.negamax(-2 * MATE, 2 * MATE, depth);
    return { score, move: this.table.get(this.board.hash).move };
  }
}

const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR";
const GAME_LENGTH = 40;
const totals = { games: 0, moves: 0, captures: 0, nodes: 0, hits: 0, positions: 0, checksum: 0 };
const random = new Random(77);

function perft(board, depth) {
  const moves = board.legalMoves();
  if (depth === 1) return moves.length;
  let sum = 0;
  for (const move of moves) {
    board.play(move);
    sum += perft(board, depth - 1);
    board.takeBack(move);
  }
  return sum;
}

function playGame(limit) {
  const board = new Board(START);
  const engine = new Engine(board);
  const names = [];
  let options = board.legalMoves();
  while (names.length < limit && options.length > 0) {
    const { score, move } = names.length < 4 ? { score: 0, move: options[random.below(options.length)] } : engine.think(3);
    board.play(move);
    names.push(moveName(move));
    if (move.taken) totals.captures++;
    totals.checksum = (totals.checksum * 31 + Math.abs(score) + move.to) % 1000000007;
    options = board.legalMoves();
  }
  totals.games++;
  totals.moves += names.length;
  totals.nodes += engine.nodes;
  totals.hits += engine.hits;
  totals.positions += engine.table.size;
  return names;
}

const wanted = Number(process.argv[2]);
let lastGame = [];
while (totals.moves < wanted) lastGame = playGame(Math.min(GAME_LENGTH, wanted - totals.moves));

console.log(`perft ${perft(new Board(START), 2)}`);
console.log(`games ${totals.games}, moves ${totals.moves}, captures ${totals.captures}`);
console.log(`nodes ${totals.nodes}, table hits ${totals.hits}, positions ${totals.positions}`);
console.log(`last moves ${lastGame.slice(-6).join(" ")}`);
console.log(`checksum ${totals.checksum}`);
