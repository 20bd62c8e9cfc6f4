// Keys and pointers, and the start.

function switchTheme() {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  redraw();
}

function nextReading() {
  const readings = [...$("readings").children].map((button) => button.dataset.reading);
  showReading(readings[(readings.indexOf(state.reading) + 1) % readings.length]);
}

const everywhere = { "?": () => $("shortcuts").showModal(), t: switchTheme };
const keys = {
  ...everywhere,
  arrowleft: () => goTo(state.position - 1),
  arrowright: () => goTo(state.position + 1),
  home: () => goTo(0),
  end: () => goTo(Infinity),
  "[": () => goToSection(-1),
  "]": () => goToSection(1),
  n: goToSuggested,
  j: () => stepDocument(1),
  k: () => stepDocument(-1),
  m: nextReading,
  e: () => enlargeGrammar(),
  escape: () => enlargeGrammar(false),
};

/** The command for a key press, unless the focused control has its own use for that key. */
function commandFor(event) {
  const { target } = event;
  const key = event.key.toLowerCase();
  // AltGr, which many keyboards need for brackets, reports itself as Ctrl and Alt together.
  const chord = event.metaKey || (event.ctrlKey && !event.altKey);
  if (target.closest("dialog, textarea, select, input:not([type=range])")) return null;
  if ($("pages-view").hidden) return !chord && everywhere[key];
  if (chord) return key === "z" && !event.shiftKey && keys.u;
  if (event.altKey && !"[]".includes(key)) return null;
  if (target.matches("[type=range]") && /^(arrow|home|end)/.test(key)) return null;
  if (/^arrow(up|down)/.test(key)) {
    if (target.matches(".body")) return null;
    if (target.closest("#documents")) return keys[key === "arrowup" ? "k" : "j"];
  }
  return Object.hasOwn(keys, key) && keys[key];
}

addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (!command) return;
  event.preventDefault();
  // Not in turn: the digits typed next must find the box focused, or they would pin.
  if (command === keys.g) command();
  else inTurn(command);
});
keys.g = () => {
  $("page").focus();
  $("page").select();
};

const onClick = (id, command) => $(id).addEventListener("click", (event) => inTurn(() => command(event)));
onClick("next", goToSuggested);
onClick("previous-page", keys.arrowleft);
onClick("next-page", keys.arrowright);
onClick("theme", switchTheme);
onClick("enlarge", keys.e);
onClick("open-shortcuts", keys["?"]);
onClick("readings", ({ target }) => target.dataset.reading && showReading(target.dataset.reading));
onClick("grid", ({ target }) => goTo(Number(target.closest(".column")?.dataset.position ?? state.position)));

function scrub(event) {
  if (event.buttons !== 1) return;
  $("overview").setPointerCapture(event.pointerId);
  const { x, width } = $("overview").getBoundingClientRect();
  inTurn(() => goTo(Math.floor(((event.x - x) / width) * pageCount())));
}
$("overview").addEventListener("pointerdown", scrub);
$("overview").addEventListener("pointermove", scrub);

$("page").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "Escape") return;
  const page = $("page").valueAsNumber;
  $("grid").focus();
  if (event.key === "Enter" && !isNaN(page)) inTurn(() => goToNumber(page));
});
// A number typed but not entered must not stay, as if it were the page shown.
$("page").addEventListener("blur", () => ($("page").value = state.document.pages[state.position]));
addEventListener("resize", redraw);
dark.addEventListener("change", redraw);

buildMap();
buildGrammar();
buildShelf();
if (live) setUpCorrecting(keys);
if ($("subjects-view")) setUpSubjects();
const place = new URLSearchParams(location.hash.slice(1));
const asked = data.documents.find(({ name }) => name === place.get("document"));
inTurn(() => openDocument((asked ?? data.documents[0]).index, asked ? Number(place.get("page")) : null));
