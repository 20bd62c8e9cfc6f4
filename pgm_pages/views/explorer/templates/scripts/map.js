// The posterior map: a strip of the whole document, and a window of it with a cell per category.

const COLUMN_REM = 1.75;
const KEYS = "1234567890";
const rootStyle = getComputedStyle(document.documentElement);
const view = { first: 0, size: 0 };

/** Probabilities arrive as 16-bit fractions, page after page. */
function unpacked(beliefs) {
  for (const reading of ["marginals", "filtered", "isolated"]) {
    if (typeof beliefs[reading] !== "string") continue;
    const text = atob(beliefs[reading]);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    beliefs[reading] = new Uint16Array(bytes.buffer);
  }
  return beliefs;
}

const belief = (t, k, reading = state.reading, beliefs = state.beliefs) =>
  k < 0 ? 0 : (beliefs[reading] ?? beliefs.marginals)[t * categories.length + k] / 65535;
const pageCount = () => state.document.pages.length;
const rem = () => parseFloat(rootStyle.fontSize);

/** Take on the categories, and make the map's rows again if they are new. */
function adopt(legend) {
  if (JSON.stringify([categories, order]) === JSON.stringify([legend.categories, legend.order])) return;
  ({ categories, order } = legend);
  const focused = $("choices").contains(document.activeElement);
  fill($("grid"), []);
  buildMap();
  summaries.forEach(drawEntry);
  if (focused) $("grid").focus();
}

function buildMap() {
  const longest = Math.max(0, ...categories.map(({ name }) => name.length));
  $("map-card").style.setProperty("--categories", categories.length || 1);
  $("map-card").style.setProperty("--names", `${clamp(longest * 0.5 + 1.4, 5.5, 9)}rem`);
  fill($("names"), order.map((k) =>
    el("div", { title: categories[k].name, ...coloured(k) }, el("span", {}, categories[k].name), el("i", { class: "swatch" }))));
  fill($("choices"), order.map((k, row) =>
    el(live ? "button" : "div", { class: "choice", "data-category": k, ...coloured(k) },
      live && el("kbd", { "aria-hidden": true }, KEYS[row]),
      el("span", { class: "what" }, categories[k].name),
      el("span", { class: "share" }))));
  if (!live) $("choices").role = "group";
}

function drawMap() {
  const { position, beliefs } = state;
  const width = $("grid").clientWidth / rem();
  view.size = clamp(Math.floor(width / COLUMN_REM), 1, pageCount());
  const margin = Math.min(3, view.size >> 2);
  if (position < view.first + margin || position >= view.first + view.size - margin) {
    view.first = position - (view.size >> 1);
  }
  view.first = clamp(view.first, 0, pageCount() - view.size);
  if (width) {
    drawOverview();
    drawColumns(width / view.size > 2.55);
  }
  const label = beliefs.path[position];
  Object.assign($("grid"), {
    ariaValueMin: state.document.pages[0],
    ariaValueMax: state.document.pages.at(-1),
    ariaValueNow: state.document.pages[position],
    ariaValueText: `Page ${state.document.pages[position]}, ${category(label).name}, ${percent(belief(position, label, "marginals"))}`,
  });
  for (const button of $("readings").children) {
    button.ariaPressed = button.dataset.reading === state.reading;
  }
  $("truth-legend").hidden = !state.document.truth.some((k) => k >= 0);
  drawChoices();
}

/** Columns are made once and then updated, since most look the same after a pin. */
function drawColumns(roomy) {
  const grid = $("grid");
  while (grid.children.length > view.size) grid.lastChild.remove();
  while (grid.children.length < view.size) {
    grid.append(el("div", { class: "column" },
      el("div", { class: "number" }),
      el("div", { class: "band" }),
      order.map((k) => el("div", { class: "cell", ...coloured(k) }))));
  }
  grid.classList.toggle("roomy", roomy);
  [...grid.children].forEach((column, i) => drawColumn(column, view.first + i, roomy));
}

function drawColumn(column, t, roomy) {
  const page = state.document.pages[t];
  const label = state.beliefs.path[t];
  const [number, band, ...cells] = column.children;
  const crowded = !roomy && page > 999 && Math.abs(t - state.position) % 2;
  column.dataset.position = t;
  column.classList.toggle("current", t === state.position);
  column.classList.toggle("selected", state.anchor !== null && isSelected(t));
  column.classList.toggle("changed", state.changed.has(t));
  write(number, crowded ? "" : `${page}`);
  paint(band, label);
  band.title = `Page ${page} is labelled ${category(label).name}`;
  band.classList.toggle("pinned", t in state.beliefs.pins);
  order.forEach((k, row) => {
    const [cell, p] = [cells[row], belief(t, k)];
    cell.title = `Page ${page}, ${categories[k].name}: ${percent(p)}`;
    cell.style.setProperty("--p", p.toFixed(2));
    cell.classList.toggle("strong", p > 0.7);
    cell.classList.toggle("given", state.document.truth[t] === k);
    write(cell, roomy && p >= 0.005 ? p.toFixed(2) : "");
  });
}

function isSelected(t) {
  const [first, last] = selection();
  return t >= first && t <= last;
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function drawChoices() {
  const t = state.position;
  const page = state.document.pages[t];
  $("choices-title").textContent = live ? `Pin ${pagesNamed()} as` : `Page ${page}`;
  for (const choice of $("choices").children) {
    const k = Number(choice.dataset.category);
    const pinned = state.beliefs.pins[t] === k;
    const chosen = state.beliefs.path[t] === k;
    choice.style.setProperty("--p", belief(t, k));
    choice.classList.toggle("chosen", chosen);
    fill(choice.lastChild, pinned ? [el("i", { class: "pin" }), " pinned"] : [state.beliefs.states && percent(belief(t, k))]);
    if (live) Object.assign(choice, { ariaPressed: pinned, tabIndex: chosen || (state.beliefs.path[t] < 0 && k === order[0]) ? 0 : -1 });
  }
}

/** With more categories than fit, scroll the map to the current page's label. */
function revealLabel() {
  const pane = $("grid").parentNode;
  if (pane.querySelector(".chosen") && $("grid").clientWidth) reveal(pane.querySelector(".chosen"), pane);
}

/** One side of light-dark(a, b), which a canvas cannot read. */
const inTheme = (colour) => colour.match(/#\w+/g)[isDark() ? 1 : 0];

/** Each page's label as a band, over a bar for the chance that it is wrong. */
function drawOverview() {
  const pages = pageCount();
  $("overview-row").hidden = view.size === pages;
  if (view.size === pages) return;
  Object.assign($("window").style, { left: `${(view.first / pages) * 100}%`, width: `${(view.size / pages) * 100}%` });
  const canvas = $("overview").firstChild;
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  const pen = canvas.getContext("2d");
  const bar = (first, end, top, tall, colour, least = 2) => {
    const left = Math.round((first / pages) * width);
    const wide = Math.max(Math.round((end / pages) * width) - left, least * devicePixelRatio);
    pen.fillStyle = colour;
    pen.fillRect(Math.min(left, width - wide), Math.round(top * height), wide, Math.round(tall * height));
  };
  const [well, soft, ink, change] = ["well", "soft", "ink", "change"].map((name) => inTheme(rootStyle.getPropertyValue(`--${name}`)));
  bar(0, pages, 0, 1, well);
  // The shortest sections are drawn last, so that a single page is never painted over.
  const runs = sections().sort((a, b) => b.end - b.first - (a.end - a.first));
  for (const { first, end, label } of runs) bar(first, end, 0, 0.45, inTheme(category(label).colour));
  state.beliefs.path.forEach((label, t) => {
    const doubt = label < 0 ? 0 : 0.5 * Math.sqrt(1 - belief(t, label, "marginals"));
    bar(t, t + 1, 1 - doubt, doubt, soft, 1);
  });
  for (const t of state.changed) bar(t, t + 1, 0.45, 0.14, change, 3);
  for (const t of Object.keys(state.beliefs.pins)) bar(+t, +t + 1, 0.8, 0.2, ink);
}

/** The runs of pages that share a label. */
function sections() {
  const runs = [];
  state.beliefs.path.forEach((label, t) => {
    if (runs.at(-1)?.label === label) runs.at(-1).end = t + 1;
    else runs.push({ first: t, end: t + 1, label });
  });
  return runs;
}
