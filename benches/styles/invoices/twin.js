let state = 5;
const below = (n) => (state = (state * 48271) % 2147483647) % n;

function line() {
  const item = { quantity: 1 + below(9), unit_price: below(4000) / 8, category: ["tools", "groceries", "books"][below(3)] };
  if (below(3) === 0) item.discount = below(4) / 16;
  if (below(7) === 0) item.note = "gift";
  return item;
}

const invoices = JSON.parse(JSON.stringify(Array.from({ length: 2000 }, (_, id) => {
  const invoice = { id, customer: { name: `customer ${below(300)}` }, lines: Array.from({ length: 1 + below(6) }, line) };
  if (below(4) === 0) invoice.shipping = { weight: below(80) / 4, express: below(2) === 0 };
  return invoice;
})));

function amount(invoice, byCategory) {
  let sum = 0;
  for (const item of invoice.lines) {
    const price = item.quantity * item.unit_price * (1 - (item.discount ?? 0));
    byCategory[item.category] = (byCategory[item.category] ?? 0) + price;
    sum += item.note ? price + 2 : price;
  }
  return invoice.shipping ? sum + invoice.shipping.weight * (invoice.shipping.express ? 1.5 : 0.5) : sum;
}

let checksum = 0;
function report(pass) {
  const byCategory = {};
  for (const invoice of invoices) {
    invoice.total = amount(invoice, byCategory);
    if (invoice.total > pass % 2000) checksum += invoice.customer.name.length;
  }
  checksum = (checksum + Math.floor(byCategory.groceries)) % 1000003;
}
const size = Number(process.argv[2]);
for (let pass = 0; pass < size; pass++) report(pass);
console.log(String(checksum));
