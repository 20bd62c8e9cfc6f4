// The current page: its text, its explanation and its state in the grammar.

const QUOTED = { word: "", top: "at the top", bottom: "at the bottom", heading: "heading" };

function drawPage() {
  const t = state.position;
  const { pages, printed, truth } = state.document;
  const label = state.beliefs.path[t];
  if (document.activeElement !== $("page")) $("page").value = pages[t];
  $("label").textContent = categories[label].name;
  paint($("label"), label);
  $("page-note").textContent = [
    truth[t] >= 0 && truth[t] !== label && `the input says ${categories[truth[t]].name}`,
    printed[t] && `printed ${printed[t]}`,
  ].filter(Boolean).join(" · ");
  lightGrammar();
  loadPage();
}

let shownPlace = null;
const loadPage = coalesced(async () => {
  // Explaining a page takes longer than a pin, and must not compete with painting the map.
  if (!document.hidden) await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  const [{ index }, t] = [state.document, state.position];
  if (!state.beliefs) return;
  const page = await source.page(index, t);
  if (index !== state.document.index || t !== state.position) return;
  $("text").dataset.empty = "This page has no text.";
  fill($("text"), marked(page.text));
  if (shownPlace !== `${index} ${t}`) $("text").scrollTop = 0;
  shownPlace = `${index} ${t}`;
  drawExplanation(page);
});

function drawExplanation({ a, b, causes, total, note }) {
  $("panels").style.setProperty("--for", categories[a].colour);
  $("panels").style.setProperty("--against", categories[b].colour);
  $("favoured").textContent = categories[a].name;
  if (live) {
    const rivals = data.order.filter((k) => k !== a || k === b);
    fill($("rival"), rivals.map((k) => el("option", { value: k }, categories[k].name)));
    $("rival").value = b;
  } else {
    $("rival").textContent = categories[b].name;
  }
  // Infinite odds arrive as text, which JSON has no number for.
  const sizes = [total, ...causes.map((cause) => cause.log_odds)].map(Math.abs);
  const widest = Math.max(...sizes.filter(isFinite), 1e-9);
  const row = (attributes, odds, ...name) =>
    el("tr", attributes,
      el("th", { scope: "row" }, ...name),
      el("td", { class: "scale" }, el("i", { class: side(odds), "--strength": Math.min(1, Math.abs(odds) / widest) })),
      el("td", { class: "value" }, signed(odds)));
  const rows = causes.map(({ kind, name, log_odds }) =>
    row({ class: Object.hasOwn(QUOTED, kind) ? "quoted" : "" }, Number(log_odds),
      el("span", {}, name), QUOTED[kind] && el("small", {}, QUOTED[kind])));
  fill($("why"), [
    note && el("p", {}, note),
    el("table", {}, row({ class: "total" }, Number(total), "Log odds, in all"), rows),
  ]);
}

function lightGrammar() {
  const current = state.beliefs.states[state.position];
  $("state").textContent = `state ${data.states[current]}`;
  const pane = $("grammar");
  pane.querySelector(".lit")?.classList.remove("lit");
  const node = pane.querySelector(`.state-${current}`);
  if (!node) return;
  node.classList.add("lit");
  const [inner, outer] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollBy(
    inner.x + inner.width / 2 - outer.x - outer.width / 2,
    inner.y + inner.height / 2 - outer.y - outer.height / 2);
}

/** Crop the picture to its graph, and tell each node its category's colour for when it is lit. */
function buildGrammar() {
  const picture = $("grammar").querySelector("svg");
  const graph = document.createElementNS(picture.namespaceURI, "g");
  graph.append(picture.querySelector(".boundary").parentNode);
  picture.replaceChildren(graph);
  const { x, y, width, height } = graph.getBBox();
  picture.setAttribute("viewBox", [x - 8, y - 8, width + 16, height + 16].join(" "));
  $("panels").classList.toggle("wide-grammar", width > 2.5 * height);
  picture.style.maxWidth = "none";
  categories.forEach((_, k) => picture.querySelectorAll(`.category-${k}`).forEach((node) => paint(node, k)));
}

/** Show all of the grammar if its names stay legible; otherwise the pane follows the lit state. */
function fitGrammar() {
  const pane = $("grammar");
  const picture = pane.querySelector("svg");
  const { width, height } = picture.viewBox.baseVal;
  const whole = Math.min((pane.clientWidth - rem()) / width, (pane.clientHeight - rem()) / height);
  picture.style.width = `${width * (whole > rem() / 21 ? Math.min(whole, rem() / 9) : rem() / 17)}px`;
}

function enlargeGrammar(enlarged = !$("grammar-card").classList.contains("enlarged")) {
  $("grammar-card").classList.toggle("enlarged", enlarged);
  $("enlarge").textContent = enlarged ? "Close" : "Enlarge";
  redraw();
}
