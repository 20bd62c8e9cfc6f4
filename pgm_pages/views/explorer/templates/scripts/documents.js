// The list of documents, and moving within and between them.

const entries = new Map();
const summaries = new Map();
const MAX_PASSED = 50;

/** The most expected errors first, and documents that cannot be labelled last. */
function buildList(documents) {
  const rank = ({ errors, problem }) => (problem ? 1 : -(errors ?? 0));
  $("document-list").hidden = documents.length === 1;
  $("ranked").hidden = documents.every(({ errors }) => errors === null);
  $("filter").hidden = documents.length < 12;
  fill($("documents"), documents.toSorted((a, b) => rank(a) - rank(b)).map((summary) => {
    const onclick = () => inTurn(() => chooseDocument(summary.index));
    entries.set(summary.index, el("button", { title: summary.name, tabindex: -1, onclick }));
    drawEntry(summary);
    return el("li", {}, entries.get(summary.index));
  }));
}

const listed = () => [...entries].filter(([, entry]) => !entry.parentNode.hidden).map(([index]) => index);

$("filter").addEventListener("input", () => {
  const wanted = $("filter").value.trim().toLowerCase();
  for (const entry of entries.values()) entry.parentNode.hidden = !entry.title.toLowerCase().includes(wanted);
});
$("filter").addEventListener("keydown", (event) => {
  const [first] = listed();
  if (event.key !== "Enter" || first === undefined) return;
  event.preventDefault();
  focusPages();
  inTurn(() => chooseDocument(first));
});

const expected = (errors) => (errors < 0.05 ? "<0.1" : errors.toFixed(errors < 100 ? 1 : 0));

function drawEntry(summary) {
  const { index, name, pages, pins, errors, problem, ribbon, revision } = summary;
  if (revision < summaries.get(index)?.revision) return;
  summaries.set(index, summary);
  const stops = ribbon.map(([label, end]) => `${category(named(label)).colour} 0 ${end}%`);
  const strip = el("span", { class: "ribbon" });
  if (stops.length) strip.style.background = `linear-gradient(90deg, ${stops})`;
  const share = (count, what) => `${count} of ${counted(pages, "page")} ${what}`;
  const facts = problem ? "cannot be labelled" : errors === null ? share(pins, "pinned") : share(expected(errors), "in doubt");
  fill(entries.get(index), [el("span", { dir: "auto" }, name), el("small", {}, facts), strip]);
}

// The pages that N has offered, and whether it starts with the document that was just chosen.
let passed = [];
let justChosen = false;

async function chooseDocument(index, page = null) {
  await openDocument(index, ({ pages }) => pages.indexOf(page));
  [passed, justChosen] = [[], true];
}

/** `where` finds a position in the document; at -1 it opens at its most informative page. */
async function openDocument(index, where) {
  const opened = await source.document(index);
  Object.assign(state, { document: opened, changed: new Set(), rival: null, anchor: null });
  for (const [other, entry] of entries) {
    Object.assign(entry, { ariaCurrent: other === index, tabIndex: other === index ? 0 : -1 });
  }
  if ($("documents").contains(document.activeElement)) entries.get(index).focus();
  $("name").textContent = $("name").title = opened.name;
  state.position = where(opened) >= 0 ? where(opened) : (opened.beliefs?.suggested[0] ?? 0);
  believe(opened);
  reveal(entries.get(index), $("documents"));
  say($("status"), advice());
  if (opened.beliefs) revealLabel();
}

function advice() {
  if (!live) return "Click a page on the map, or move with the arrow keys.";
  if (!categories.length) return "Press A to name this page’s category.";
  if (!state.beliefs?.states) return "Pin pages of two categories, and a model starts to learn. A adds a category.";
  return "Pin a label, by click or number key, and the other pages are inferred around it.";
}

/** Take on a new view of the open document, and show it. */
function believe(view) {
  const { beliefs, summary, notices, truth } = view;
  Object.assign(state, { document: view, beliefs: beliefs && unpacked(beliefs) });
  if (beliefs) adopt(view.legend);
  drawEntry(summary);
  fill($("notices"), notices.map((notice) => el("p", { class: "notice" }, notice)));
  $("panels").hidden = $("outline-card").hidden = !beliefs;
  $("summary").textContent = "";
  if (!beliefs) return;
  $("panels").classList.toggle("untrained", !beliefs.states);
  $("panels").classList.toggle("illustrated", Boolean(view.images));
  const differing = truth.filter((k, t) => k >= 0 && beliefs.path[t] >= 0 && k !== beliefs.path[t]).length;
  $("summary").textContent = $("summary").title = [
    counted(summary.pages, "page"),
    summary.pins > 0 && `${summary.pins} pinned`,
    beliefs.errors !== null && `${expected(beliefs.errors)} expected to be wrong`,
    differing > 0 && `${differing} unlike the input’s labels`,
  ].filter(Boolean).join(" · ");
  redraw();
}

function redraw() {
  if (!state.beliefs || $("pages-view").hidden) return;
  drawMap();
  drawGrammar();
  drawPage();
  for (const draw of drawers) draw();
  rememberPlace();
}

// Browsers refuse to rewrite the address as fast as a held key repeats.
let remembering;
function rememberPlace() {
  clearTimeout(remembering);
  const place = new URLSearchParams({ document: state.document.name, page: state.document.pages[state.position] });
  remembering = setTimeout(() => history.replaceState(null, "", `#${place}`), 300);
}

/** Go where an address says, if it names a document. */
async function follow(address) {
  const place = new URLSearchParams(new URL(address).hash.slice(1));
  const asked = [...summaries.values()].find(({ name }) => name === place.get("document"));
  if (asked) await chooseDocument(asked.index, Number(place.get("page")));
  return Boolean(asked);
}

/** With `extend`, the pages passed over are selected. */
function goTo(position, extend = false) {
  if (!state.beliefs) return;
  state.anchor = extend && live ? (state.anchor ?? state.position) : null;
  state.position = clamp(position, 0, pageCount() - 1);
  state.rival = null;
  redraw();
  revealLabel();
}

async function goToPlace(index, position) {
  if (index === state.document?.index) goTo(position);
  else await openDocument(index, () => position);
}

function goToNumber(page, extend) {
  const position = state.document.pages.indexOf(page);
  if (position < 0) throw new Error(`This document has no page ${page}.`);
  goTo(position, extend);
}

/** The page whose label would tell the most, of those that have not been offered. */
async function goToSuggested(within = false) {
  const here = within || justChosen ? state.document.index : null;
  let place = await source.next(passed, here);
  if (!place && justChosen && !within) place = await source.next(passed, null);
  if (!place && passed.length) place = await source.next((passed = []), here);
  if (!place) return say($("status"), "No page is left to check.");
  const stays = place[0] === state.document?.index && place[1] === state.position;
  await goToPlace(...place);
  [passed, justChosen] = [[...passed, place].slice(-MAX_PASSED), false];
  if (stays) say($("status"), "This page’s label would tell the most. Press N again for the next best.");
}

function goToSection(step, extend) {
  if (!state.beliefs) return;
  const starts = sections().map(({ first }) => first);
  const start = step > 0 ? starts.find((t) => t > state.position) : starts.findLast((t) => t < state.position);
  goTo(start ?? state.position, extend);
}

function stepDocument(step) {
  const next = listed()[listed().indexOf(state.document?.index) + step];
  if (next !== undefined) return chooseDocument(next);
}

function showReading(reading) {
  state.reading = reading;
  redraw();
}

/** Give the keys back to the pages. */
function focusPages() {
  document.activeElement.blur();
  ($("panels").matches(".as-sheet") ? $("sheet") : $("grid")).focus({ preventScroll: true });
}
