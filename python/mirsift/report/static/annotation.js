
// The views of an annotation. The address names one, as in #gene?name=Mir-1_1 or #genes?family=Mir-1.
const CELL = 9, ROW = 15, GAP_CELLS = 9;
const geneView = $("[data-view=gene]");
const addressOf = (gene) => `#gene?${new URLSearchParams({ name: gene.name })}`;

function drawGeneFold(parent, gene) {
  const { svg, points } = drawFold(parent, gene, 2 * UNIT), letters = $$("text", svg);
  const mature = ["5p", "3p"].indexOf(gene.mature_arm);
  svg.prepend(add(svg, "path", "", { d: `M${points.join("L")}` }));
  points.forEach(([cx, cy], i) => {
    if (mature >= 0 && armAt(gene, i) === mature) letters[i].classList.add("mature");
    letters[i].before(add(svg, "circle", "", { cx, cy, r: 0.47 * UNIT, class: letters[i].classList }));
  });
  for (const [[x, y], end] of [[points[0], "5′"], [points.at(-1), "3′"]]) add(svg, "text", end, { x: x - UNIT, y: y + UNIT / 3 });
  svg.setAttribute("width", 1.8 * svg.viewBox.baseVal.width);
  svg.style.minWidth = `${0.7 * svg.viewBox.baseVal.width}px`;
}

// The depth of reads, the consensus, the gene and its fold, and then each read, in columns.
function drawStack(parent, gene) {
  const { sequence, stack } = gene, [cut, resume] = gene.gap ?? [Infinity, Infinity];
  const first = Math.min(0, ...stack.map(([at]) => at)), last = Math.max(sequence.length, ...stack.map(([at, read]) => at + read.length));
  const x = (i) => CELL * (i < resume ? i : i - (resume - cut) + GAP_CELLS), left = x(first) - 10;
  const svg = add(parent, "svg", "", { class: "stack", role: "img", "aria-label": "The gene, its family's consensus and its reads" });
  let y = stack.length ? 3 * ROW : 0;
  const box = (x, y, width, height, kind) => add(svg, "rect", "", { x, y, width, height, class: kind });
  const row = (label, at, letters, kindAt) => {
    y += ROW;
    add(svg, "text", label, { x: left, y, class: "label" });
    [...letters].forEach((letter, k) => {
      const i = at + k;
      if (letter !== "-" && (i < cut || i >= resume)) add(svg, "text", letter, { x: x(i + 0.5), y, class: kindAt(i, letter) });
    });
  };
  const differs = (i, letter) => letter !== (sequence[i] ?? letter) ? "differs" : "";

  const depth = new Map();
  for (const [at, read, count] of stack) for (let i = at; i < at + read.length; i++) depth.set(i, (depth.get(i) ?? 0) + count);
  const deepest = Math.max(...depth.values()), most = Math.max(...stack.map(([, , count]) => count));
  for (const [i, count] of depth) {
    const height = Math.max(1, (y - 4) * count / deepest);
    box(x(i), y - height, CELL - 1, height, `depth ${armClass(gene, i)}`);
  }
  if (stack.length) add(svg, "text", `depth, up to ${figure(deepest)}`, { x: left, y: y - 2, class: "label" });
  if (gene.consensus) row("family's consensus", 0, gene.consensus, (i, letter) => `faint ${differs(i, letter)}`);
  row("this gene", 0, sequence, (i) => armClass(gene, i));
  if (gene.gap) add(svg, "text", `[${resume - cut} nt]`, { x: x(cut) + CELL * GAP_CELLS / 2, y, class: "faint" });
  row("fold", 0, gene.structure, () => "faint");
  y += ROW / 3;
  for (const [at, read, count] of stack) {
    const kind = `tint ${armClass(gene, at + (read.length >> 1))}`, size = 120 * count / most;
    box(left + 3 - size, y + 4, size, ROW - 1, kind);
    box(x(at), y + 4, CELL * read.length, ROW - 1, kind);
    row(figure(count), at, read, differs);
  }
  const width = x(last) - left + 150;
  svg.setAttribute("viewBox", [left - 145, 0, width, y + 8]);
  svg.setAttribute("width", width);
  svg.style.minWidth = `${0.75 * width}px`;
}

function showCounts(gene) {
  const rows = $$("[data-mirna]", geneView);
  const rates = rows.map((row, i) => gene.counts.map((arm) => 1e6 * (arm?.[i] ?? 0) / (Number(row.dataset.mirna) || 1)));
  const most = Math.max(...rates.map(([a, b]) => a + b)) || 1;
  rows.forEach((row, i) => {
    const values = [...gene.counts.map((arm) => arm?.[i]), rates[i][0] + rates[i][1]];
    values.forEach((value, k) => row.cells[k + 1].textContent = value === undefined ? "–" : figure(value, 0));
    $$("i", row).forEach((bar, arm) => bar.style.width = `${100 * rates[i][arm] / most}%`);
  });
}

function showGene(gene) {
  const { records, shown } = lists.genes, order = shown.includes(gene) ? shown : records;
  fill(geneView, gene);
  for (const link of $$("[data-step]", geneView)) {
    const other = order[order.indexOf(gene) + Number(link.dataset.step)];
    other ? link.href = addressOf(other) : link.removeAttribute("href");
  }
  for (const slot of $$("[data-kin]", geneView)) {
    const { kin } = slot.dataset, others = records.filter((other) => gene[kin] && other[kin] === gene[kin] && other !== gene);
    slot.replaceChildren();
    for (const other of others) add(slot, "a", other.name, { href: addressOf(other) });
  }
  for (const set of $$("[data-set]", geneView)) set.textContent = set.classList.toggle("y", gene.criteria.includes(set.dataset.set)) ? "met" : "not met";
  for (const item of $$("[data-check]", geneView)) item.className = gene.checks[item.dataset.check];
  for (const [holder, draw] of [[$("#fold"), drawGeneFold], [$("#stack"), drawStack]]) {
    holder.replaceChildren();
    draw(holder, gene);
  }
  showCounts(gene);
}

// The file has the light colours as attributes, so that any program draws it alike.
function save(svg, name) {
  const copy = svg.cloneNode(true), originals = $$("*", svg);
  svg.classList.add("saving");
  $$("*", copy).forEach((shape, i) => {
    const style = getComputedStyle(originals[i]);
    const keys = shape.tagName === "text" ? ["font-family", "font-size", "font-weight", "text-anchor"] : ["stroke", "stroke-width", "stroke-dasharray"];
    for (const key of ["fill", ...keys]) shape.setAttribute(key, style.getPropertyValue(key));
  });
  svg.classList.remove("saving");
  copy.setAttribute("height", svg.getAttribute("width") * svg.viewBox.baseVal.height / svg.viewBox.baseVal.width);
  copy.removeAttribute("style");
  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.svg` }).click();
}

function route() {
  const [asked, query] = location.hash.slice(1).split("?"), wanted = new URLSearchParams(query);
  const gene = asked === "gene" && lists.genes.records.find(({ name }) => name === wanted.get("name"));
  const tab = $$("nav a").find(({ hash }) => hash === (asked === "gene" ? "#genes" : `#${asked}`)) ?? $("nav a");
  const view = gene ? "gene" : tab.hash.slice(1);
  if (gene) showGene(gene);
  else if (lists[view] && query !== undefined) {
    const { form } = lists[view];
    form.reset();
    for (const filter of $$("[name]", form)) filter.value = wanted.get(filter.name) ?? "";
    lists[view].select();
    // Coming back from a gene must not undo the filters that were set since.
    history.replaceState(null, "", tab.hash);
  }
  for (const link of $$("nav a")) link.ariaCurrent = link === tab ? "page" : null;
  for (const each of $$("[data-view]")) each.hidden = each.dataset.view !== view;
  if (query !== undefined) scrollTo(0, 0);
}

for (const button of $$("[data-save]")) button.onclick = () => save($("svg", button.closest("figure")), `${button.value}-${button.dataset.save}`);
onhashchange = route;
route();
