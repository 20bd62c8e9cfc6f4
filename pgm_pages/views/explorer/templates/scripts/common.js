// The scripts are joined into one module, in the order that rendering.py gives.
// Whatever came from a user reaches the page as a text node, never as markup.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { live } = data;

/** The categories, and the order of their rows. A page without a label has category -1. */
let categories = [];
let order = [];
const UNLABELLED = { name: "unlabelled", colour: "light-dark(#e0ded7, #31363e)", ink: "var(--ink)" };
const category = (k) => categories[k] ?? UNLABELLED;
const named = (name) => categories.findIndex((candidate) => candidate.name === name);

const state = {
  document: null, // what does not change: page numbers, printed numbers, the input's labels
  beliefs: null,
  position: 0,
  anchor: null, // the other end of a selected range
  reading: "marginals",
  weight: null,
  rival: null,
  changed: new Set(),
  history: [],
};

/** Whatever else has to be drawn again when the page or the beliefs change. */
const drawers = [];

/** The first and the last position of the selected pages. */
const selection = () => [state.anchor ?? state.position, state.position].sort((a, b) => a - b);

function pagesNamed([first, last] = selection()) {
  const { pages } = state.document;
  return first === last ? `page ${pages[first]}` : `pages ${pages[first]}–${pages[last]}`;
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (document.documentElement.dataset.theme ?? (dark.matches && "dark")) === "dark";

/** A new element. A name that starts with -- is a CSS variable, and one with "on" a listener. */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  fill(element, children);
  return element;
}

function fill(element, children) {
  const content = new DocumentFragment();
  for (const child of children.flat()) if (child || child === 0) content.append(child);
  element.replaceChildren(content);
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const signed = (x) => (x < 0 ? "−" : "+") + (isFinite(x) ? Math.abs(x).toFixed(Math.abs(x) < 100 ? 2 : 0) : "∞");
const side = (x) => (x < 0 ? "against" : "for");
const coloured = (k) => ({ "--colour": category(k).colour, "--on-colour": category(k).ink });
const paint = (element, k) => Object.entries(coloured(k)).forEach((pair) => element.style.setProperty(...pair));

/** Only what is certain or impossible reads 100% or 0%. */
function percent(p) {
  if (p === 0 || p === 1) return `${p * 100}%`;
  if (p < 0.001) return "<0.1%";
  return p > 0.999 ? ">99.9%" : `${(p * 100).toFixed(1)}%`;
}

/** Pieces of text as nodes: a string is plain, and [text, score, kind] is marked. */
function marked(pieces) {
  const scores = pieces.filter(Array.isArray).map(([, score]) => Math.abs(score));
  const strongest = scores.reduce((a, b) => Math.max(a, b), 1e-9);
  return pieces.map((piece) => {
    if (!Array.isArray(piece)) return piece;
    const [text, score, kind] = piece;
    const strength = Math.abs(score) / strongest;
    return el("mark", { class: `${side(score)} ${kind}`, title: signed(score), "--strength": strength }, text);
  });
}

/** Resolves once what has been drawn is on screen. */
const painted = () => document.hidden || new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

/** Scroll a pane, and nothing around it, until a part of it shows. */
function reveal(part, pane) {
  const [inner, outer] = [part, pane].map((element) => element.getBoundingClientRect());
  pane.scrollBy(0, Math.max(0, inner.bottom - outer.bottom) + Math.min(0, inner.top - outer.top));
}

function say(line, content, refused = false) {
  fill(line, [content].flat());
  line.classList.toggle("refused", refused);
  // The status line is on the map, which a document that cannot be shown does not have.
  if (line === $("status")) Object.assign($("trouble"), { hidden: !(refused && $("panels").hidden), textContent: line.textContent });
}

// The body is marked busy while anything is under way, for assistive technology.
let underWay = 0;
async function busy(work, line = $("status")) {
  document.body.ariaBusy = String(++underWay > 0);
  try {
    await work();
  } catch (error) {
    say(line, error.message, true);
  } finally {
    document.body.ariaBusy = String(--underWay > 0);
  }
}

// Commands run strictly in turn, so that fast typing pins the page that the typist meant.
let queue = Promise.resolve();
let waiting = 0;
function inTurn(command) {
  const before = queue;
  waiting += 1;
  queue = busy(() => before.then(command).finally(() => (waiting -= 1)));
}

/** Run `work` now or, if it is running, once more when it ends. */
function coalesced(work, line) {
  let running = false;
  let wanted = false;
  return () => {
    wanted = true;
    if (running) return;
    running = true;
    busy(async () => {
      try {
        while (wanted) {
          wanted = false;
          await work();
        }
      } finally {
        running = false;
      }
    }, line);
  };
}
