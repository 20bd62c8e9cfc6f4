// The image of the current page.

const ZOOMS = [1, 2, 3.5];
const READING_MS = 250;
let [zoom, imageShown] = [0, null];

const imageAddress = (index, position, size) => `api/documents/${index}/pages/${position}/${size}.jpg`;
const wantedImage = () => state.document.images && imageAddress(state.document.index, state.position, zoom ? "zoom" : "page");

function drawImage() {
  $("image-title").textContent = `Scan of page ${state.document.pages[state.position]}`;
  $("zoom-level").textContent = zoom ? `×${ZOOMS[zoom]}` : "";
  $("image").classList.toggle("zoomed", zoom > 0);
  $("image").style.setProperty("--zoom", ZOOMS[zoom]);
  $("image").classList.toggle("stale", $("image").dataset.place !== placeKey());
  if (wantedImage() !== imageShown) loadImage();
}

// One at a time, so that a held arrow key does not leave a queue of pages to be drawn.
const loadImage = coalesced(async () => {
  const [address, place] = [wantedImage(), placeKey()];
  if (!address || address === imageShown) return;
  const image = el("img", { src: address, alt: `Page ${state.document.pages[state.position]}` });
  const failure = await image.decode().then(() => null, () => ask(address.slice("api/".length)).then(() => null, (error) => error));
  if (address !== wantedImage()) return;
  const samePage = $("image").dataset.place === place;
  const { scrollLeft, scrollTop } = $("image");
  fill($("image"), [failure ? el("p", {}, failure instanceof SyntaxError ? "The image could not be loaded." : failure.message) : image]);
  $("image").scrollTo(scrollLeft, samePage ? scrollTop : 0);
  $("image").dataset.place = place;
  $("image").classList.remove("stale");
  imageShown = failure ? null : address;
  if (!zoom) prefetch();
});

// Once the reviewer stops to read, get the images that the arrow and N are likely to want.
let prefetching;
function prefetch() {
  clearTimeout(prefetching);
  prefetching = setTimeout(async () => {
    const here = [state.document.index, state.position];
    const suggested = await source.next([...passed, here], null).catch(() => null);
    const following = here[1] + 1 < pageCount() && [here[0], here[1] + 1];
    for (const place of [suggested, following]) if (place) new Image().src = imageAddress(...place, "page");
  }, READING_MS);
}

/** The point that is given, as shares of the pane, stays in view. */
function setZoom(level, x = 0.5, y = 0) {
  if (!state.document.images) return;
  zoom = level % ZOOMS.length;
  drawImage();
  const pane = $("image");
  pane.scrollTo(x * (pane.scrollWidth - pane.clientWidth), y * (pane.scrollHeight - pane.clientHeight));
}

function setUpImages() {
  drawers.push(drawImage);
  keys.z = () => setZoom(zoom + 1);
  onClick("zoom", keys.z);
  onClick("image", (event) => {
    const { x, y, width, height } = $("image").getBoundingClientRect();
    if (event.target.matches("img")) setZoom(zoom ? 0 : 1, (event.x - x) / width, (event.y - y) / height);
  });
}
