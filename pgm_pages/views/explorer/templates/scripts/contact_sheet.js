// Every page as a tile in its label's colour. A tile's image is loaded once it is in view.

const LOADS_AT_ONCE = 2;
const tilesWanted = new Set();
let [sheetOf, tilesLoading] = [null, 0];

const isSheet = () => $("panels").matches(".as-sheet");
const tileWatcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) isIntersecting ? tilesWanted.add(target) : tilesWanted.delete(target);
  loadTiles();
}, { root: $("sheet"), rootMargin: "100px" });

async function loadTiles() {
  const [tile] = tilesWanted;
  if (!tile || tilesLoading >= LOADS_AT_ONCE) return;
  tilesWanted.delete(tile);
  tileWatcher.unobserve(tile);
  tilesLoading += 1;
  loadTiles();
  const image = el("img", { src: imageAddress(sheetOf, tile.dataset.position, "thumbnail"), alt: "" });
  await image.decode().then(() => fill(tile.firstChild, [image]), () => null);
  tilesLoading -= 1;
  loadTiles();
}

function buildSheet() {
  const { index, pages, images } = state.document;
  const tiles = pages.map((_, t) =>
    el("div", { id: `tile-${t}`, class: "tile", role: "option", "data-position": t },
      el("div", { dir: "auto", "aria-hidden": true }), el("div")));
  sheetOf = index;
  tileWatcher.disconnect();
  tilesWanted.clear();
  fill($("sheet"), tiles);
  if (images) return tiles.forEach((tile) => tileWatcher.observe(tile));
  busy(async () => (await ask(`documents/${index}/snippets`)).forEach((top, t) => fill(tiles[t].firstChild, [top])));
}

function drawSheet() {
  if (!isSheet()) return;
  if (sheetOf !== state.document.index) buildSheet();
  const { path, pins } = state.beliefs;
  const [first, last] = selection();
  [...$("sheet").children].forEach((tile, t) => {
    const { name, colour } = category(path[t]);
    const [selected, current] = [t >= first && t <= last, t === state.position];
    const look = [name, colour, t in pins, selected, current].join();
    if (tile.look === look) return;
    Object.assign(tile, { look, ariaSelected: selected, title: `Page ${state.document.pages[t]}, ${name}${t in pins ? ", pinned" : ""}` });
    tile.ariaLabel = tile.title;
    paint(tile, path[t]);
    tile.classList.toggle("current", current);
    tile.lastChild.classList.toggle("pinned", t in pins);
    write(tile.lastChild, `${state.document.pages[t]} ${path[t] < 0 ? "" : name}`);
    if (current) tile.scrollIntoView({ block: "nearest" });
  });
  $("sheet").setAttribute("aria-activedescendant", `tile-${state.position}`);
}

function switchSheet() {
  const shown = $("panels").classList.toggle("as-sheet");
  $("show-sheet").ariaPressed = shown;
  $("map-title").textContent = shown ? "Contact sheet" : "Posterior map";
  redraw();
  if (shown) $(`tile-${state.position}`)?.scrollIntoView({ block: "center" });
  if (!document.querySelector("dialog[open], input:focus")) focusPages();
}

/** Up and down go by rows. */
function stepRow(rows, extend) {
  const columns = getComputedStyle($("sheet")).gridTemplateColumns.split(" ").length;
  goTo(state.position + rows * columns, extend);
}

function setUpSheet() {
  drawers.push(drawSheet);
  keys.v = switchSheet;
  onClick("show-sheet", switchSheet);
  selectByPointer($("sheet"));
}
