// The grammar, with the current page's state lit.

let grammar = null;
let grammarOf; // which of the explorer's models it belongs to

const loadGrammar = coalesced(async () => {
  const { model } = state.document;
  if (!state.beliefs?.states || (grammar && grammarOf === model) || !$("grammar").clientWidth) return;
  [grammar, grammarOf] = [await source.grammar(), model];
  const picture = new DOMParser().parseFromString(grammar.svg, "image/svg+xml").documentElement;
  // Crop the picture to its graph, and tell each node its category's colour.
  const graph = document.createElementNS(picture.namespaceURI, "g");
  graph.append(picture.querySelector(".boundary").parentNode);
  picture.replaceChildren(graph);
  fill($("grammar"), [picture]);
  const { x, y, width, height } = graph.getBBox();
  picture.setAttribute("viewBox", [x - 8, y - 8, width + 16, height + 16].join(" "));
  picture.style.maxWidth = "none";
  grammar.names.forEach((name, k) => picture.querySelectorAll(`.category-${k}`).forEach((node) => paint(node, named(name))));
  drawGrammar();
});

function drawGrammar() {
  const pane = $("grammar");
  if (!state.beliefs?.states || !grammar || grammarOf !== state.document.model) {
    fill(pane, []);
    $("state").textContent = "";
    grammar = null;
    return loadGrammar();
  }
  // Show all of it if its names stay legible; otherwise the pane follows the lit state.
  const picture = pane.firstChild;
  const { width, height } = picture.viewBox.baseVal;
  const whole = Math.min((pane.clientWidth - rem()) / width, (pane.clientHeight - rem()) / height);
  picture.style.width = `${width * (whole > rem() / 21 ? Math.min(whole, rem() / 9) : rem() / 17)}px`;
  const current = state.beliefs.states[state.position];
  $("state").textContent = `state ${grammar.states[current]}`;
  pane.querySelector(".lit")?.classList.remove("lit");
  const node = pane.querySelector(`.state-${current}`);
  if (!node) return;
  node.classList.add("lit");
  const [inner, outer] = [node.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollBy(
    inner.x + inner.width / 2 - outer.x - outer.width / 2,
    inner.y + inner.height / 2 - outer.y - outer.height / 2);
}

function enlargeGrammar(enlarged = !$("grammar-card").classList.contains("enlarged")) {
  $("grammar-card").classList.toggle("enlarged", enlarged && Boolean(state.beliefs?.states));
  $("enlarge").textContent = $("grammar-card").matches(".enlarged") ? "Close" : "Enlarge";
  redraw();
}
