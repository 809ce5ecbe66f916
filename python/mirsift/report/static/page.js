"use strict";
const PAGE = 25, UNIT = 12;
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const armAt = (locus, i) => locus.arms.findIndex(([start, end]) => start <= i && i < end);
const armClass = (locus, i) => armAt(locus, i) < 0 ? "" : `arm${armAt(locus, i)}`;
const figure = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits ?? 20 });

function add(parent, tag, text = "", attributes = {}) {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const child = parent.appendChild(document.createElementNS(space, tag));
  child.textContent = text;
  for (const name in attributes) child.setAttribute(name, attributes[name]);
  return child;
}

// Stems run straight through bulges and interior loops; other loops are regular polygons.
// The longest stem lies level.
function layout(structure) {
  const WIDTH = 1.5, partner = [], open = [], points = [], pairsAt = new Map();
  [...structure].forEach((c, i) => c === "(" ? open.push(i) : c === ")" && (partner[open.pop()] = i));
  function place(i, j, x, y, angle) {
    pairsAt.set(angle, (pairsAt.get(angle) ?? 0) + 1);
    const at = (u, v) => [x + u * Math.cos(angle) - v * Math.sin(angle), y + u * Math.sin(angle) + v * Math.cos(angle)];
    if (i >= 0) [points[i], points[j]] = [at(0, -WIDTH / 2), at(0, WIDTH / 2)];
    const members = [];
    for (let k = i + 1; k < j; k = (partner[k] ?? k) + 1) members.push(k);
    const stems = members.filter((k) => partner[k]);
    if (stems.length === 1) {
      const [k] = stems, l = partner[k], gap = Math.max(k - i, j - l), step = gap > 1 ? 0.75 * gap + 0.3 : 1;
      for (const m of members.filter((m) => m !== k)) {
        const [side, n, t] = m < k ? [-1, k - i, m - i] : [1, j - l, j - m];
        const rise = i < 0 ? 0.3 : (0.3 + 0.14 * n) * Math.sin(Math.PI * t / n);
        points[m] = at(i < 0 ? step - 0.85 * (n - t) : step * t / n, side * (WIDTH / 2 + rise));
      }
      return place(k, l, ...at(step, 0), angle);
    }
    const radius = (members.length + 1 + (stems.length + 1) * WIDTH) / (2 * Math.PI);
    const centre = Math.sqrt(Math.max(radius ** 2 - WIDTH ** 2 / 4, 0));
    let turn = Math.PI + WIDTH / 2 / radius;
    for (const k of members) {
      turn += (partner[k] ? 1 + WIDTH / 2 : 1) / radius;
      const point = at(centre + radius * Math.cos(turn), radius * Math.sin(turn));
      if (!partner[k]) points[k] = point;
      else place(k, partner[k], ...point, angle + turn), turn += WIDTH / 2 / radius;
    }
  }
  place(-1, structure.length, 0, 0, 0);
  const [[tilt]] = [...pairsAt].sort(([, a], [, b]) => b - a);
  if (tilt) place(-1, structure.length, 0, 0, -tilt);
  return { points, partner };
}

// Returns the drawing, and where each base is in it.
function drawFold(parent, locus, margin = 0.7 * UNIT) {
  const { points: exact, partner } = layout(locus.structure);
  const points = exact.map((point) => point.map((value) => Math.round(10 * UNIT * value) / 10));
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]), low = Math.min(...values) - margin;
    return [low, Math.max(...values) + margin - low];
  });
  const svg = add(parent, "svg", "", { class: "fold", viewBox: [x, y, width, height], width, role: "img", "aria-label": "Hairpin" });
  add(svg, "path", "", { class: "pairs", d: partner.map((j, i) => `M${points[i]}L${points[j]}`).join("") });
  points.forEach(([x, y], i) => add(svg, "text", locus.sequence[i], { x, y: y + UNIT / 3, class: armClass(locus, i) }));
  return { svg, points };
}

// Puts a record's fields where the markup asks for them, always as text.
function fill(node, record) {
  for (const slot of $$("[data-show]", node)) {
    const value = record[slot.dataset.show] ?? "";
    slot.textContent = typeof value === "number" ? figure(value, slot.dataset.digits) : value;
  }
  for (const slot of $$("[data-title]", node)) slot.title = record[slot.dataset.title];
  for (const slot of $$("[data-value]", node)) slot.setAttribute("value", record[slot.dataset.value]);
  for (const slot of $$("[data-link]", node)) slot.href = `#${slot.dataset.link}?${new URLSearchParams({ name: record.name })}`;
  for (const cell of $$(".hairpin", node)) {
    const details = add(cell, "details");
    const arms = record.arms.map((arm, i) => `${["5p", "3p"][i]} ${record.sequence.slice(...arm)}`);
    drawFold(add(details, "summary"), record);
    add(details, "pre", [record.sequence, record.structure, ...arms].join("\n"));
  }
  return node;
}

// A table that is searched, filtered and sorted, and drawn a page at a time. A filter is named for
// its field: a number is the least value, and a choice must be the value or one of the values.
class List {
  constructor(section, { fields, rows }) {
    this.section = section;
    this.form = $("form", section);
    this.records = rows.map((row, order) => Object.fromEntries([["order", order], ...fields.map((field, i) => [field, row[i]])]));
    this.form.oninput = () => this.select();
    this.form.onsubmit = (event) => event.preventDefault();
    for (const button of $$("[data-turn]", section)) button.onclick = () => this.turnTo(this.page + Number(button.dataset.turn));
    for (const column of $$("[data-key]", section)) column.onclick = () => {
      const direction = { ascending: "descending", descending: "ascending" }[column.ariaSort] ?? column.dataset.first ?? "ascending";
      $("[aria-sort]", section).ariaSort = null;
      column.ariaSort = direction;
      this.select();
    };
    this.select();
  }

  select() {
    const text = $("[type=search]", this.form).value.trim().toLowerCase(), bases = text.toUpperCase().replaceAll("T", "U");
    const [, seqid, from, to] = text.replaceAll(",", "").match(/^(.+):(\d+)-(\d+)$/) ?? [];
    const searched = this.section.dataset.search.split(" ");
    const tests = $$("[name]", this.form).filter(({ value }) => value).map(({ name, type, value }) =>
      type === "number" ? (record) => record[name] >= Number(value) : (record) => [record[name]].flat().includes(value));
    this.shown = this.records.filter((record) => tests.every((test) => test(record)) && (
      searched.some((field) => record[field].toLowerCase().includes(text)) || record.sequence.includes(bases) ||
      (record.seqid.toLowerCase() === seqid && record.start < to && record.start + record.sequence.length >= from)));
    const column = $("[aria-sort]", this.section), { key } = column.dataset, sign = column.ariaSort === "ascending" ? 1 : -1;
    const byText = new Intl.Collator("en", { numeric: true }).compare, byNumber = (a, b) => (a ?? -1e9) - (b ?? -1e9);
    const compare = typeof this.records[0]?.[key] === "string" ? byText : byNumber;
    this.shown.sort((a, b) => sign * compare(a[key], b[key]));
    this.turnTo(0);
  }

  turnTo(page) {
    const { section, shown } = this, first = page * PAGE, visible = shown.slice(first, first + PAGE);
    const [previous, next] = $$("[data-turn]", section);
    this.page = page;
    $("tbody", section).replaceChildren(...visible.map((record) => fill(document.importNode($("template", section).content, true), record)));
    $("output", section).value = shown.length ? `${first + 1}-${first + visible.length} of ${figure(shown.length)}` : section.dataset.empty;
    previous.disabled = page === 0;
    next.disabled = first + PAGE >= shown.length;
  }
}

const lists = JSON.parse($("#lists").textContent);
for (const name in lists) lists[name] = new List($(`[data-list=${name}]`), lists[name]);
