// The current page: its text and its explanation.

const QUOTED = { word: "", top: "at the top", bottom: "at the bottom", heading: "heading" };

function drawPage() {
  const t = state.position;
  const { pages, printed, truth } = state.document;
  const label = state.beliefs.path[t];
  if (document.activeElement !== $("page")) $("page").value = pages[t];
  $("label").textContent = category(label).name;
  paint($("label"), label);
  $("page-note").textContent = [
    truth[t] >= 0 && truth[t] !== label && `the input says ${categories[truth[t]].name}`,
    printed[t] && `printed ${printed[t]}`,
  ].filter(Boolean).join(" · ");
  if (shownPlace !== placeKey()) markStale(true);
  loadPage();
}

let shownPlace = null;
const placeKey = () => `${state.document.index} ${state.position}`;
const markStale = (stale) => ["text", "why", "versus"].forEach((id) => $(id).classList.toggle("stale", stale));

const loadPage = coalesced(async () => {
  // Explaining a page takes longer than a pin, and must not compete with painting the map.
  if (!document.hidden) await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  if (!state.beliefs) return;
  const [place, legend] = [placeKey(), categories];
  const page = await source.page(state.document.index, state.position).catch((error) => ({ text: [], error }));
  if (place !== placeKey() || legend !== categories) return;
  $("text").dataset.empty = page.error ? `The page could not be loaded. ${page.error.message}` : "This page has no text.";
  fill($("text"), marked(page.text));
  if (shownPlace !== place) $("text").scrollTop = $("why").scrollTop = 0;
  shownPlace = place;
  markStale(false);
  drawExplanation(page);
});

function drawExplanation({ a, b, causes, total, note }) {
  $("versus").hidden = !causes;
  if (!causes) return fill($("why"), [note && el("p", {}, note)]);
  $("panels").style.setProperty("--for", categories[a].colour);
  $("panels").style.setProperty("--against", categories[b].colour);
  $("favoured").textContent = categories[a].name;
  if (live) {
    const rivals = order.filter((k) => k !== a || k === b);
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
