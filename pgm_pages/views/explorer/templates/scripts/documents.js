// The list of documents, and moving within and between them.

const entries = new Map();

function buildShelf() {
  $("shelf").hidden = data.documents.length === 1;
  $("filter").hidden = data.documents.length < 12;
  fill($("documents"), data.documents.map((summary) => {
    const onclick = () => inTurn(() => openDocument(summary.index));
    entries.set(summary.index, el("button", { title: summary.name, tabindex: -1, onclick }));
    drawEntry(summary);
    return el("li", {}, entries.get(summary.index));
  }));
  $("filter").addEventListener("input", () => {
    const wanted = $("filter").value.toLowerCase();
    for (const entry of entries.values()) entry.parentNode.hidden = !entry.title.toLowerCase().includes(wanted);
  });
}

const expected = (errors) => (errors < 0.05 ? "<0.1" : errors.toFixed(errors < 100 ? 1 : 0));

function drawEntry({ index, name, pages, errors, ribbon }) {
  const stops = ribbon.map(([k, end]) => `${categories[k].colour} 0 ${end}%`);
  const strip = el("span", { class: "ribbon" });
  if (stops.length) strip.style.background = `linear-gradient(90deg, ${stops})`;
  const facts = errors === null ? "cannot be labelled" : `${expected(errors)} of ${counted(pages, "page")} in doubt`;
  fill(entries.get(index), [el("span", {}, name), el("small", {}, facts), strip]);
}

async function openDocument(index, page = null) {
  const opened = await source.document(index);
  Object.assign(state, { document: opened, changed: new Set(), rival: null });
  for (const [other, entry] of entries) {
    Object.assign(entry, { ariaCurrent: other === index, tabIndex: other === index ? 0 : -1 });
  }
  entries.get(index).scrollIntoView({ block: "nearest" });
  if ($("documents").contains(document.activeElement)) entries.get(index).focus();
  $("name").textContent = $("name").title = opened.name;
  const asked = opened.pages.indexOf(page);
  state.position = asked >= 0 ? asked : (opened.beliefs?.suggested[0] ?? 0);
  say($("status"), live
    ? "Pin a page’s label, by click or number key, and every other page is inferred again around it."
    : "Click a page on the map, or move with the arrow keys.");
  believe(opened);
  if (opened.beliefs) revealLabel();
}

/** Take on new beliefs about the open document, and show them. */
function believe({ beliefs, summary, notices }) {
  state.beliefs = beliefs && unpacked(beliefs);
  drawEntry(summary);
  fill($("notices"), notices.map((notice) => el("p", { class: "notice" }, notice)));
  $("map-card").hidden = $("panels").hidden = !beliefs;
  $("summary").textContent = "";
  if (!beliefs) return;
  const pins = Object.keys(beliefs.pins).length;
  const { truth } = state.document;
  const differing = truth.filter((k, t) => k >= 0 && k !== beliefs.path[t]).length;
  $("summary").textContent = $("summary").title = [
    counted(summary.pages, "page"),
    pins > 0 && `${pins} pinned`,
    `${expected(summary.errors)} expected to be wrong`,
    differing > 0 && `${differing} unlike the input’s labels`,
  ].filter(Boolean).join(" · ");
  redraw();
}

function redraw() {
  if (!state.beliefs || $("pages-view").hidden) return;
  drawMap();
  fitGrammar();
  drawPage();
  rememberPlace();
}

// Browsers refuse to rewrite the address as fast as a held key repeats.
let remembering;
function rememberPlace() {
  clearTimeout(remembering);
  const place = new URLSearchParams({ document: state.document.name, page: state.document.pages[state.position] });
  remembering = setTimeout(() => history.replaceState(null, "", `#${place}`), 300);
}

function goTo(position) {
  if (!state.beliefs) return;
  state.position = clamp(position, 0, pageCount() - 1);
  state.rival = null;
  redraw();
  revealLabel();
}

function goToNumber(page) {
  const position = state.document.pages.indexOf(page);
  if (position < 0) throw new Error(`This document has no page ${page}.`);
  goTo(position);
}

/** The page whose label would tell the most or, from one such page, the next best. */
function goToSuggested() {
  const suggested = state.beliefs?.suggested ?? [];
  if (!suggested.length) return say($("status"), "No page is left to check.");
  goTo(suggested[(suggested.indexOf(state.position) + 1) % suggested.length]);
}

function goToSection(step) {
  if (!state.beliefs) return;
  const starts = sections().map(({ first }) => first);
  const start = step > 0 ? starts.find((t) => t > state.position) : starts.findLast((t) => t < state.position);
  goTo(start ?? state.position);
}

function stepDocument(step) {
  const shown = [...entries].filter(([, entry]) => !entry.parentNode.hidden).map(([index]) => index);
  const next = shown[shown.indexOf(state.document.index) + step];
  if (next !== undefined) return openDocument(next);
}

function showReading(reading) {
  state.reading = reading;
  redraw();
}
