// Lay out a shop's page while its window is resized and clicked on.
class Widget {
  constructor(style) {
    this.grow = 0;
    this.padding = 0;
    this.frame = null;
    Object.assign(this, style);
  }
  preferred() {
    const width = this.width ?? this.naturalWidth() + 2 * this.padding;
    return this.maxWidth === undefined ? width : Math.min(width, this.maxWidth);
  }
  place(x, y, width) {
    const used = Math.max(this.minWidth ?? 0, Math.min(width, this.maxWidth ?? width));
    this.frame = { x, y, width: used, height: 0 };
    this.frame.height = this.heightFor(used - 2 * this.padding) + 2 * this.padding;
    return this.frame.height;
  }
  hit(x, y) {
    const frame = this.frame;
    const inside = x >= frame.x && x < frame.x + frame.width && y >= frame.y && y < frame.y + frame.height;
    return inside ? this : null;
  }
  walk(visit) {
    visit(this);
  }
}

class Label extends Widget {
  kind = "label";
  constructor(words, style) {
    super({ size: 14, ...style });
    this.words = words.split(" ");
  }
  wordWidth(word) {
    return word.length * this.size * (this.bold ? 0.6 : 0.55);
  }
  naturalWidth() {
    return this.words.reduce((sum, word) => sum + this.wordWidth(word) + this.size * 0.3, 0);
  }
  heightFor(width) {
    let lines = 1;
    let used = 0;
    for (const word of this.words) {
      const needed = this.wordWidth(word);
      if (used > 0 && used + needed > width) {
        lines++;
        used = 0;
      }
      used += needed + this.size * 0.3;
    }
    return Math.min(lines, this.maxLines ?? lines) * this.size * 1.4;
  }
}

class Button extends Label {
  kind = "button";
  constructor(words, style) {
    super(words, { padding: 8, minWidth: 64, bold: true, ...style });
  }
  heightFor(width) {
    return Math.max(24, super.heightFor(width));
  }
}

class Picture extends Widget {
  kind = "picture";
  constructor(style) {
    super({ aspect: 1.5, ...style });
  }
  naturalWidth() {
    return 160;
  }
  heightFor(width) {
    return width / this.aspect;
  }
}

class Box extends Widget {
  constructor(children, style) {
    super({ gap: 6, ...style });
    this.children = children;
  }
  shown() {
    return this.children.filter((child) => !child.hidden);
  }
  hit(x, y) {
    if (!super.hit(x, y)) return null;
    for (let i = this.children.length - 1; i >= 0; i--) {
      if (this.children[i].hidden) continue;
      const found = this.children[i].hit(x, y);
      if (found) return found;
    }
    return this;
  }
  walk(visit) {
    visit(this);
    for (const child of this.shown()) child.walk(visit);
  }
}

class Column extends Box {
  kind = "column";
  naturalWidth() {
    return this.shown().reduce((widest, child) => Math.max(widest, child.preferred()), 0);
  }
  heightFor(width) {
    const left = this.frame.x + this.padding;
    const top = this.frame.y + this.padding;
    let y = top;
    for (const child of this.shown()) {
      const used = child.align ? Math.min(width, child.preferred()) : width;
      const offset = child.align === "center" ? (width - used) / 2 : child.align === "end" ? width - used : 0;
      y += child.place(left + offset, y, used) + this.gap;
    }
    return Math.max(0, y - top - this.gap);
  }
}

class Row extends Box {
  kind = "row";
  naturalWidth() {
    return this.shown().reduce((sum, child) => sum + child.preferred() + this.gap, 0);
  }
  breakLines(width) {
    const lines = [];
    let line = null;
    for (const child of this.shown()) {
      const basis = child.preferred();
      if (!line || (this.wrap && line.basis + basis + this.gap * line.items.length > width)) {
        line = { items: [], basis: 0, grow: 0 };
        lines.push(line);
      }
      line.items.push({ child, basis });
      line.basis += basis;
      line.grow += child.grow;
    }
    return lines;
  }
  heightFor(width) {
    const top = this.frame.y + this.padding;
    let y = top;
    for (const line of this.breakLines(width)) {
      const spare = width - line.basis - this.gap * (line.items.length - 1);
      let x = this.frame.x + this.padding;
      let tallest = 0;
      for (const { child, basis } of line.items) {
        let share = basis;
        if (spare < 0 && line.basis > 0) share += (spare * basis) / line.basis;
        else if (line.grow > 0) share += (spare * child.grow) / line.grow;
        tallest = Math.max(tallest, child.place(x, y, share));
        x += child.frame.width + this.gap;
      }
      y += tallest + this.gap;
    }
    return Math.max(0, y - top - this.gap);
  }
}

const WORDS = "a sturdy linen oak lamp with hand finished edges for everyday use in small kitchens and studios".split(
  " ",
);

let seed = 9001;
const random = (n) => {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
};
const times = (length, make) => Array.from({ length }, make);
const phrase = (count) => times(count, () => WORDS[random(WORDS.length)]).join(" ");

function card() {
  const details = new Label(phrase(20 + random(30)), { size: 12, hidden: true });
  const parts = [
    new Picture(random(3) === 0 ? { aspect: 1 } : {}),
    new Label(phrase(2 + random(4)), { size: 18, bold: true, maxLines: 2 }),
    new Label(phrase(6 + random(14))),
    details,
    new Row([
      new Label(`${5 + random(200)} EUR`, { grow: 1 }),
      new Button("More", { toggles: details }),
      new Button("Buy now"),
    ]),
  ];
  if (random(4) === 0) parts.push(new Label("On sale", { align: "end", size: 11, padding: 2 }));
  return new Column(parts, { width: 220, maxWidth: 360, grow: 1, padding: 10 });
}

function comment(depth) {
  const body = [new Label(phrase(2), { bold: true }), new Label(phrase(8 + random(40)))];
  let replies = depth < 3 ? random(3) : 0;
  while (replies-- > 0) body.push(comment(depth + 1));
  return new Row([new Picture({ width: 40, minWidth: 40, aspect: 1 }), new Column(body, { grow: 1 })], { gap: 10 });
}

function section() {
  return new Column(
    [
      new Label(phrase(3), { size: 26, align: "center" }),
      new Row(times(6 + random(8), card), { wrap: true, gap: 16 }),
      new Column(
        times(2, () => comment(0)),
        { maxWidth: 720 },
      ),
    ],
    { padding: 12 },
  );
}

const menu = new Row(
  times(7, () => new Button(phrase(1))),
  { wrap: true, padding: 4 },
);
const sidebar = new Column(
  times(12, () => new Label(phrase(2))),
  { width: 180, minWidth: 140 },
);
const content = new Column(times(5, section), { width: 600, grow: 1 });
const page = new Column([menu, new Row([sidebar, content])]);

const frames = Number(process.argv[2] ?? 20);
const clicks = {};
let area = 0;
let toggled = 0;

function click(x, y) {
  const target = page.hit(x, y);
  const kind = target?.kind ?? "nothing";
  clicks[kind] = (clicks[kind] ?? 0) + 1;
  return target?.toggles;
}

function draw(frame) {
  const width = 420 + ((frame * 37) % 1200);
  sidebar.hidden = width < 700;
  const height = page.place(0, 0, width);
  let visible = 0;
  const scroll = random(Math.floor(height));
  page.walk((widget) => {
    const box = widget.frame;
    if (box.y + box.height < scroll || box.y > scroll + 900) return;
    visible++;
    area += Math.floor(box.width * box.height);
  });
  const opened = times(25, () => click(random(width + 20), scroll + random(900))).filter(Boolean);
  for (const details of opened) details.hidden = !details.hidden;
  toggled += opened.length;
  if (frame % Math.ceil(frames / 10) === 0)
    console.log(`frame ${frame}: ${width} x ${Math.floor(height)}, ${visible} on screen`);
}

for (let frame = 0; frame < frames; frame++) draw(frame);
console.log(`painted ${area} pixels, toggled ${toggled} panels`);
for (const kind of Object.keys(clicks).sort()) console.log(`${kind}: ${clicks[kind]} clicks`);
