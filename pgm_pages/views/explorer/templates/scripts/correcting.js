// Pinning, undoing and weighing, and telling what each of them changed.

const WEIGHTS = [...new Set([0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, data.weight])]
  .sort((a, b) => a - b);
const NOTICEABLE = 0.05;
const RUNS_NAMED = 4;
const otherTabs = new BroadcastChannel("pins");

/** Pin a category on the current page or, with null, remove its pin. */
async function pin(category) {
  if (!state.beliefs) return;
  const [{ index }, position] = [state.document, state.position];
  const removal = position in state.beliefs.pins ? "Unpinned" : "No pin is on";
  const previous = await send(position, category, category === null ? removal : "Pinned");
  if (previous !== category) state.history.push({ index, page: state.document.pages[position], previous });
  $("undo").ariaDisabled = !state.history.length;
}

async function undo() {
  const step = state.history.at(-1);
  if (!step) return say($("status"), "There is nothing to undo.");
  if (step.index !== state.document.index) await openDocument(step.index);
  state.position = state.document.pages.indexOf(step.page);
  await send(state.position, step.previous, step.previous === null ? "Undone: unpinned" : "Undone: pinned");
  state.history.pop();
  $("undo").ariaDisabled = !state.history.length;
}

async function send(position, category, verb) {
  const answer = await source.pin(state.document.index, position, category);
  const as = category === null ? "" : ` as ${categories[category].name}`;
  showChange(answer, `${verb} page ${state.document.pages[position]}${as}.`, position);
  otherTabs.postMessage(null);
  return answer.previous;
}

async function reweigh() {
  const weight = WEIGHTS[$("weight").value];
  if (weight === state.weight) return;
  state.weight = weight;
  if (!state.beliefs) return;
  const own = weight === data.weight ? ", the model’s own" : "";
  showChange(await source.document(state.document.index), `Evidence weight ${rounded(weight)}${own}.`);
}

const rounded = (weight) => Number(weight.toPrecision(3));

function slideWeight(step = 0) {
  $("weight").value = Number($("weight").value) + step;
  $("weight-value").value = $("weight").ariaValueText = rounded(WEIGHTS[$("weight").value]);
  inTurn(reweigh);
}

/** Take in pins made in another tab, or by editing the file. */
async function refresh() {
  if (!state.beliefs) return;
  const answer = await source.document(state.document.index);
  if (JSON.stringify(answer.beliefs?.pins) !== JSON.stringify(state.beliefs.pins)) {
    showChange(answer, "The pins were changed elsewhere.");
  }
}

function showChange(answer, headline, cause = null) {
  if (!answer.beliefs) return believe(answer);
  const [before, after] = [state.beliefs, unpacked(answer.beliefs)];
  const runs = [];
  let shifted = 0;
  state.changed = new Set();
  after.path.forEach((label, t) => {
    const was = before.path[t];
    if (was !== label) state.changed.add(t);
    if (t === cause) return;
    const last = runs.at(-1);
    if (was === label) {
      shifted += Math.abs(belief(t, label, "marginals", after) - belief(t, label, "marginals", before)) > NOTICEABLE;
    } else if (last?.last === t - 1 && last.was === was && last.label === label) last.last = t;
    else runs.push({ first: t, last: t, was, label });
  });
  believe(answer);
  const relabelled = state.changed.size - state.changed.has(cause);
  const other = cause === null ? "page" : "other page";
  say($("status"), [
    el("b", {}, headline),
    relabelled ? ` ${counted(relabelled, other)} changed label: ` : ` No ${other} changed label`,
    ...runs.slice(0, RUNS_NAMED).flatMap((run, i) => [i > 0 && ", ", ...describe(run)]),
    runs.length > RUNS_NAMED && " and more",
    shifted ? `; ${counted(shifted, "page")} changed in probability.` : ".",
  ]);
}

function describe({ first, last, was, label }) {
  const { pages } = state.document;
  const range = first === last ? `${pages[first]}` : `${pages[first]}–${pages[last]}`;
  const onclick = () => inTurn(() => goTo(first));
  return [
    el("button", { class: "link", "aria-label": `Go to page ${pages[first]}`, onclick }, range),
    ` ${categories[was].name} → ${categories[label].name}`,
  ];
}

function focusChoice(step) {
  const choices = [...$("choices").children];
  const focused = choices.indexOf(document.activeElement);
  const from = focused >= 0 ? focused : choices.findIndex((choice) => choice.matches(".chosen"));
  choices.at((from + step) % choices.length).focus();
}

function setUpCorrecting(keys) {
  $("choices").addEventListener("click", (event) => {
    const category = Number(event.target.closest(".choice")?.dataset.category);
    if (category >= 0) inTurn(() => pin(state.beliefs.pins[state.position] === category ? null : category));
  });
  $("undo").ariaDisabled = true;
  $("undo").addEventListener("click", () => inTurn(undo));
  $("weight").max = WEIGHTS.length - 1;
  $("weight").value = WEIGHTS.indexOf(data.weight);
  $("weight").addEventListener("input", () => slideWeight());
  slideWeight();
  $("rival").addEventListener("change", () => {
    state.rival = Number($("rival").value);
    loadPage();
  });
  otherTabs.addEventListener("message", () => inTurn(refresh));
  addEventListener("focus", () => inTurn(refresh));
  data.order.slice(0, KEYS.length).forEach((category, row) => (keys[KEYS[row]] = () => pin(category)));
  const unpin = () => pin(null);
  Object.assign(keys, {
    c: () => pin(state.beliefs?.path[state.position]),
    x: unpin,
    delete: unpin,
    backspace: unpin,
    u: undo,
    d: offerDownloads,
    "-": () => slideWeight(-1),
    "+": () => slideWeight(1),
    "=": () => slideWeight(1),
    arrowup: () => focusChoice(-1),
    arrowdown: () => focusChoice(1),
  });
  $("open-downloads").addEventListener("click", () => inTurn(offerDownloads));
}
