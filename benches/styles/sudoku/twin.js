const PUZZLE = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4..";
let tries = 0;

function fits(board, row, column, digit) {
  const top = row - (row % 3), left = Math.floor(column / 3) * 3;
  for (let i = 0; i < 9; i++) {
    if (board[row][i] === digit || board[i][column] === digit) return false;
    if (board[top + Math.floor(i / 3)][left + (i % 3)] === digit) return false;
  }
  return true;
}

function solve(board, place) {
  if (place === 81) return true;
  const row = Math.floor(place / 9), column = place % 9;
  if (board[row][column] !== 0) return solve(board, place + 1);
  for (let digit = 1; digit <= 9; digit++) {
    if (!fits(board, row, column, digit)) continue;
    tries++;
    board[row][column] = digit;
    if (solve(board, place + 1)) return true;
  }
  board[row][column] = 0;
  return false;
}

let board = null;
for (let round = 0; round < Number(process.argv[2]); round++) {
  board = PUZZLE.match(/.{9}/g).map((line) => [...line].map((cell) => Number(cell) || 0));
  solve(board, 0);
}
console.log(`${tries} ${board[8].join("")}`);
