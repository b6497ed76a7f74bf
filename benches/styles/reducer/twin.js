let seed = 13;
const below = (n) => (seed = (seed * 48271) % 2147483647) % n;

function step(state, action) {
  if (action.type === "move") return { ...state, position: { x: state.position.x + action.dx, y: state.position.y + action.dy } };
  if (action.type === "pick up") return { ...state, bag: [...state.bag, action.item], score: state.score + 5 };
  if (action.type === "drop everything") return { ...state, bag: state.bag.filter((item) => item === action.keep) };
  return { ...state, health: Math.max(0, Math.min(100, state.health + action.amount)) };
}

function action() {
  const roll = below(10);
  if (roll < 5) return { type: "move", dx: below(3) - 1, dy: below(3) - 1 };
  if (roll < 7) return { type: "pick up", item: ["key", "lamp", "rope"][below(3)] };
  if (roll < 8) return { type: "drop everything", keep: below(2) === 0 ? "key" : "map" };
  return { type: "heal", amount: below(21) - 10 };
}

let state = { name: "Ann", position: { x: 0, y: 0 }, bag: [], score: 0, health: 50 }, checksum = 0;
const size = Number(process.argv[2]);
for (let i = 0; i < size; i++) {
  state = step(state, action());
  checksum = (checksum + state.health + state.bag.length) % 1000003;
}
console.log(`${checksum} ${state.position.x} ${state.score}`);
