// Keys and pointers, and the start.

/** Browsers may refuse storage, as to a file on disk; the theme then lasts until a reload. */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("pgm-pages theme", theme);
    return localStorage.getItem("pgm-pages theme");
  } catch {
    return null;
  }
}

function switchTheme() {
  storedTheme((document.documentElement.dataset.theme = isDark() ? "light" : "dark"));
  redraw();
}

function nextReading() {
  const readings = [...$("readings").children].map((button) => button.dataset.reading);
  showReading(readings[(readings.indexOf(state.reading) + 1) % readings.length]);
}

// Commands that wait their turn. Each is told whether Shift was down.
const keys = {
  arrowleft: (shift) => goTo(state.position - 1, shift),
  arrowright: (shift) => goTo(state.position + 1, shift),
  home: (shift) => goTo(0, shift),
  end: (shift) => goTo(Infinity, shift),
  "[": () => goToSection(-1),
  "]": () => goToSection(1),
  n: goToSuggested,
  j: () => stepDocument(1),
  k: () => stepDocument(-1),
  m: nextReading,
  e: () => enlargeGrammar(),
  escape() {
    state.anchor = null;
    enlargeGrammar(false);
  },
};

// Commands that cannot wait: what is typed next must find their box focused, or it would pin.
const everywhere = { "?": () => $("shortcuts").showModal(), t: switchTheme };
const instantKeys = {
  ...everywhere,
  g() {
    $("page").focus();
    $("page").select();
  },
};

/** What a key press does, unless the focused control has its own use for that key. */
function commandFor(event) {
  const { target, shiftKey } = event;
  const key = event.key.toLowerCase();
  const queued = (command) => command && (() => inTurn(() => command(shiftKey)));
  // AltGr, which many keyboards need for brackets, reports itself as Ctrl and Alt together.
  const chord = event.metaKey || (event.ctrlKey && !event.altKey);
  if (target.closest("dialog, textarea")) return null;
  if (target.closest("select, input:not([type=range])")) return key === "escape" && focusPages;
  if ($("pages-view").hidden) return !chord && Object.hasOwn(everywhere, key) && everywhere[key];
  if (chord) return key === "z" && !shiftKey && queued(keys.u);
  if (event.altKey && !"[]".includes(key)) return null;
  if (target.matches("[type=range], .zoomed") && /^(arrow|home|end)/.test(key)) return null;
  if (key === "enter" && target.matches("button:not(.choice)")) return null;
  if (/^arrow(up|down)/.test(key)) {
    const step = key === "arrowup" ? -1 : 1;
    if (target.matches("#outline")) return queued(() => stepOutline(step));
    if (target.matches(".body")) return null;
    if (target.closest("#documents")) return queued(() => stepDocument(step));
    if (target.matches("#sheet")) return queued((shift) => stepRow(step, shift));
  }
  if (Object.hasOwn(instantKeys, key)) return instantKeys[key];
  return Object.hasOwn(keys, key) && queued(keys[key]);
}

addEventListener("keydown", (event) => {
  const command = !event.defaultPrevented && commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
});

function onClick(id, command) {
  $(id).addEventListener("click", (event) => inTurn(() => command(event)));
}

/** A click goes to a page. With Shift, or by dragging, it selects a range. */
function selectByPointer(pages) {
  let pressed = null;
  const positionOf = ({ target }) => Number(target.closest("[data-position]")?.dataset.position ?? NaN);
  pages.addEventListener("pointerdown", (event) => (pressed = positionOf(event)));
  pages.addEventListener("click", (event) => {
    const [first, last] = [pressed, positionOf(event)];
    if (first === last) inTurn(() => goTo(last, event.shiftKey));
  });
  pages.addEventListener("pointerup", (event) => {
    const [first, last] = [pressed, positionOf(event)];
    if (first >= 0 && last >= 0 && first !== last) inTurn(() => ((state.anchor = first), goTo(last, true)));
  });
}

onClick("next", () => goToSuggested());
onClick("previous-page", () => goTo(state.position - 1));
onClick("next-page", () => goTo(state.position + 1));
onClick("theme", switchTheme);
onClick("enlarge", keys.e);
onClick("show-grammar", keys.e);
onClick("open-shortcuts", everywhere["?"]);
onClick("readings", ({ target }) => target.dataset.reading && showReading(target.dataset.reading));
selectByPointer($("grid"));

function scrub(event) {
  if (event.buttons !== 1) return;
  $("overview").setPointerCapture(event.pointerId);
  const { x, width } = $("overview").getBoundingClientRect();
  inTurn(() => goTo(Math.floor(((event.x - x) / width) * pageCount()), event.shiftKey));
}
$("overview").addEventListener("pointerdown", scrub);
$("overview").addEventListener("pointermove", scrub);

function goToTyped({ shiftKey }) {
  const page = $("page").valueAsNumber;
  focusPages();
  if (!isNaN(page)) inTurn(() => goToNumber(page, shiftKey));
}
$("page").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  goToTyped(event);
});
$("go").addEventListener("click", goToTyped);
// Not every browser focuses a button that is pressed, and the box must keep its number till the click.
$("go").addEventListener("mousedown", (event) => event.preventDefault());
// A number typed but not entered must not stay, as if it were the page shown.
$("page").closest("header").addEventListener("focusout", ({ relatedTarget }) => {
  if (relatedTarget !== $("go")) $("page").value = state.document.pages[state.position];
});
addEventListener("resize", redraw);
addEventListener("hashchange", ({ newURL }) => inTurn(() => follow(newURL)));
dark.addEventListener("change", redraw);

if (storedTheme()) document.documentElement.dataset.theme = storedTheme();
if (live) for (const setUp of [setUpCorrecting, setUpLearning, setUpOutlineEdits, setUpImages, setUpSheet, setUpDownloads]) setUp();
if ($("subjects-view")) setUpSubjects();
$("panels").hidden = true;
inTurn(async () => {
  const now = await source.state();
  buildList(now.documents);
  buildMap();
  if (live) takeState(now);
  if (!(await follow(location.href)) && now.learning?.on) await goToSuggested();
  if (!state.document) await chooseDocument(listed()[0]);
  if (now.learning?.busy) keepUp();
});
