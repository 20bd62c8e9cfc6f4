// The outline as a tree. Its rows go by position, each with its level.

let [outline, outlineOf] = [[], null];

/** The outline of the view that is shown, which is asked for once. */
function currentOutline() {
  const view = state.document;
  view.outlined ??= source.outline(view.index).catch((error) => {
    view.outlined = null;
    throw error;
  });
  return view.outlined;
}

const loadOutline = coalesced(async () => {
  const view = state.document;
  if (!state.beliefs || outlineOf === view) return;
  await painted();
  const rows = await currentOutline().catch((error) => error);
  if (view !== state.document) return;
  const failed = rows instanceof Error;
  [outline, outlineOf] = [failed ? [] : rows, view];
  $("outline").dataset.empty = failed ? rows.message : "No sections yet.";
  fill($("outline"), outline.map(({ first, last, level, title, label, probability, edited }, row) =>
    el("li", {
      id: `section-${row}`, role: "treeitem", "aria-level": level, "--level": level, ...coloured(named(label)),
      class: probability < 0.8 ? "doubtful" : "",
      title: `${title}: ${pagesNamed([first, last])}${edited ? ", edited" : `, ${percent(probability)}`}`,
      onclick: () => inTurn(() => goToPlace(view.index, first)),
    },
    el("i", { class: "swatch" }), el("span", { dir: "auto" }, title), edited && el("i", { class: "pin" }), el("small", {}, view.pages[first]))));
  drawOutline();
});

/** The section that started last, by the current page; of several on one page, the outermost. */
function currentRow(rows = outline) {
  const latest = rows.findLast(({ first }) => first <= state.position);
  return rows.findIndex(({ first }) => first === latest?.first);
}

function drawOutline() {
  const here = outlineOf?.index === state.document.index;
  $("outline").classList.toggle("stale", !here);
  if (outlineOf !== state.document) loadOutline();
  const [before, current] = [$("outline").querySelector("[aria-selected=true]"), here && $(`section-${currentRow()}`)];
  if (before === current) return;
  before?.removeAttribute("aria-selected");
  $("outline").setAttribute("aria-activedescendant", current?.id ?? "");
  if (!current) return;
  current.ariaSelected = true;
  reveal(current, $("outline"));
}

async function stepOutline(step) {
  const starts = (await currentOutline()).map(({ first }) => first);
  goTo((step > 0 ? starts.find((t) => t > state.position) : starts.findLast((t) => t < state.position)) ?? state.position);
}

drawers.push(drawOutline);
