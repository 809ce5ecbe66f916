"use strict";
const PAGE = 25;
const $ = (selector) => document.querySelector(selector);
const { fields, rows } = JSON.parse($("#hits").textContent);
const hits = rows.map((row) => Object.fromEntries(fields.map((field, i) => [field, row[i]])));
let shown = hits, page = 0;

function add(parent, tag, text = "", attributes = {}) {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const child = parent.appendChild(document.createElementNS(space, tag));
  child.textContent = text;
  for (const name in attributes) child.setAttribute(name, attributes[name]);
  return child;
}

// Stems run straight through bulges and interior loops; other loops are regular polygons.
function layout(structure) {
  const WIDTH = 1.5, partner = [], open = [], points = [];
  [...structure].forEach((c, i) => c === "(" ? open.push(i) : c === ")" && (partner[open.pop()] = i));
  (function place(i, j, x, y, angle) {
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
  })(-1, structure.length, 0, 0, 0);
  return { points, partner };
}

function draw(parent, hit) {
  const { points, partner } = layout(hit.structure);
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]), low = Math.min(...values) - 0.7;
    return [low, Math.max(...values) + 0.7 - low];
  });
  const svg = add(parent, "svg", "", { viewBox: [x, y, width, height], width: 11 * width, role: "img", "aria-label": "Hairpin" });
  add(svg, "path", "", { d: partner.map((j, i) => `M${points[i]}L${points[j]}`).join("") });
  points.forEach(([x, y], i) => {
    const arm = hit.arms.findIndex(([start, end]) => start <= i && i < end);
    add(svg, "text", hit.sequence[i], { x, y, class: arm < 0 ? "" : `arm${arm}` });
  });
}

function render() {
  const first = page * PAGE, visible = shown.slice(first, first + PAGE);
  $("tbody").replaceChildren();
  for (const hit of visible) {
    const row = add($("tbody"), "tr");
    for (const text of [hit.id, hit.score.toFixed(4), hit.false_per_mb, hit.mfe.toFixed(1), hit.length, `${Math.round(100 * hit.masked)}%`]) add(row, "td", text);
    add(row, "td", hit.known.split(",", 3).join("\n"), { title: hit.known });
    const details = add(add(row, "td"), "details");
    const [arm5, arm3] = hit.arms.map((arm) => hit.sequence.slice(...arm));
    draw(add(details, "summary"), hit);
    add(details, "pre", `${hit.sequence}\n${hit.structure}\n5p ${arm5}\n3p ${arm3}`);
  }
  $("#count").value = shown.length ? `${first + 1}-${first + visible.length} of ${shown.length.toLocaleString("en")}` : "No candidates";
  $("#previous").disabled = page === 0;
  $("#next").disabled = first + PAGE >= shown.length;
}

function select() {
  const text = $("#find").value.trim().toLowerCase(), bases = text.toUpperCase().replaceAll("T", "U");
  const [, name, from, to] = text.replaceAll(",", "").match(/^(.+):(\d+)-(\d+)$/) ?? [];
  const least = Number($("#least").value), kind = $("#kind").value;
  shown = hits.filter((hit) => hit.score >= least && (!kind || (kind === "known") === Boolean(hit.known)) && (
    `${hit.id} ${hit.known}`.toLowerCase().includes(text) || hit.sequence.includes(bases) ||
    (hit.seqid.toLowerCase() === name && hit.start < to && hit.start + hit.length >= from)));
  const column = $("[aria-sort]"), key = column.dataset.key, sign = column.ariaSort === "ascending" ? 1 : -1;
  shown.sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])));
  page = 0;
  render();
}

for (const column of document.querySelectorAll("[data-key]")) column.onclick = () => {
  const direction = column.ariaSort === "ascending" ? "descending" : "ascending";
  $("[aria-sort]").ariaSort = null;
  column.ariaSort = direction;
  select();
};
$("#filters").oninput = select;
$("#filters").onsubmit = (event) => event.preventDefault();
$("#previous").onclick = () => { page--; render(); };
$("#next").onclick = () => { page++; render(); };
select();
