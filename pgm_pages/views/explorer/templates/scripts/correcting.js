// Pinning, undoing and weighting, and telling what each of them changed.

const WEIGHTS = [0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3];
const NOTICEABLE = 0.05;
const RUNS_NAMED = 3;
const otherTabs = new BroadcastChannel("pins");

// While an edit is being saved the page stays, so keys that only move the focus need not wait.
let saving = false;
const pageIsSettled = () => waiting === 0 || (saving && waiting === 1);

/** Send an edit, and remember how to undo it. */
async function save(path, body, what) {
  const place = [state.document.index, state.position];
  saving = true;
  const answer = await ask(path, { weight: state.weight }, body).finally(() => (saving = false));
  if (answer.step) state.history.push({ step: answer.step, place, what });
  edited();
  return answer;
}

function edited() {
  $("undo").ariaDisabled = !state.history.length;
  otherTabs.postMessage(null);
  setTimeout(keepUp);
}

/** Pin a category on the selected pages or, with null, remove their pins. */
async function pin(name) {
  if (!state.beliefs) return;
  const [first, last] = selection();
  const what = name === null ? `unpinning ${pagesNamed()}` : `pinning ${pagesNamed()} as ${name}`;
  const answer = await save(`documents/${state.document.index}/pins`, { first, last, category: name }, what);
  const removal = `${answer.step ? "Unpinned" : "No pin is on"} ${pagesNamed()}.`;
  const headline = name === null ? removal : `Pinned ${pagesNamed()} as ${name}.`;
  state.anchor = null;
  showChange(answer, headline, [first, last]);
}

/** Pin what is shown, which must be one label throughout a range. */
function confirmLabel() {
  const [first, last] = selection();
  const [label, ...others] = new Set(state.beliefs?.path.slice(first, last + 1));
  if (others.length) throw new Error("These pages have different labels: choose one for them all.");
  if (label >= 0) return pin(categories[label].name);
}

/** A click, Enter or Space on a category pins it, or removes its pin. */
function choose(choice) {
  const k = Number(choice?.dataset.category);
  if (k >= 0) return pin(state.anchor === null && state.beliefs.pins[state.position] === k ? null : categories[k].name);
}

async function undo() {
  const last = state.history.pop();
  if (!last) return say($("status"), "There is nothing to undo.");
  try {
    await ask("undo", {}, { step: last.step });
  } catch (error) {
    if (!error.refused) state.history.push(last);
    throw error;
  } finally {
    edited();
  }
  const [index, position] = last.place;
  if (index !== state.document.index) {
    await openDocument(index, () => position);
    return say($("status"), el("b", {}, `Undone: ${last.what}.`));
  }
  const answer = await source.document(index);
  Object.assign(state, { position, anchor: null });
  showChange(answer, `Undone: ${last.what}.`, [position, position]);
}

const rounded = (weight) => Number(weight.toPrecision(3));

function drawWeight() {
  const own = state.document.weight;
  $("weighting").hidden = own === undefined;
  if (own === undefined || waiting > 1) return;
  if (!WEIGHTS.includes(own)) WEIGHTS.splice(WEIGHTS.findLastIndex((weight) => weight < own) + 1, 0, own);
  Object.assign($("weight"), { max: WEIGHTS.length - 1, value: WEIGHTS.indexOf(state.weight ?? own) });
  $("weight-value").value = $("weight").ariaValueText = rounded(state.weight ?? own);
}

async function setWeight(step) {
  const own = state.document.weight;
  if (own === undefined) return;
  const weight = WEIGHTS[clamp(step(WEIGHTS.indexOf(state.weight ?? own)), 0, WEIGHTS.length - 1)];
  if (weight === (state.weight ?? own)) return drawWeight();
  const answer = await ask(`documents/${state.document.index}`, { weight }).finally(drawWeight);
  state.weight = weight === own ? null : weight;
  showChange(answer, `Evidence weight ${rounded(weight)}${weight === own ? ", the model’s own" : ""}.`);
}

/** Show a new view of the open document. `cause` is the range that was edited, if any. */
function showChange(answer, headline, cause = null) {
  const comparable = state.beliefs && answer.legend?.categories.length === categories.length;
  const [before, after] = [state.beliefs, answer.beliefs && unpacked(answer.beliefs)];
  const runs = [];
  let shifted = 0;
  state.changed = new Set();
  if (comparable) {
    after.path.forEach((label, t) => {
      const was = before.path[t];
      if (was !== label) state.changed.add(t);
      if (cause && t >= cause[0] && t <= cause[1]) return;
      const last = runs.at(-1);
      if (was === label) {
        shifted += Math.abs(belief(t, label, "marginals", after) - belief(t, label, "marginals", before)) > NOTICEABLE;
      } else if (last?.last === t - 1 && last.was === was && last.label === label) last.last = t;
      else runs.push({ first: t, last: t, was, label });
    });
  }
  believe(answer);
  if (!headline) return;
  if (!comparable || !after.states) return say($("status"), [el("b", {}, headline), !after?.states && categories.length < 2 && ` ${advice()}`]);
  const relabelled = runs.reduce((sum, { first, last }) => sum + last - first + 1, 0);
  const other = cause ? "other page" : "page";
  say($("status"), [
    el("b", {}, headline),
    relabelled ? ` ${counted(relabelled, other)} changed label: ` : ` No ${other} changed label`,
    ...runs.slice(0, RUNS_NAMED).flatMap((run, i) => [i > 0 && ", ", ...describe(run)]),
    runs.length > RUNS_NAMED && " and more",
    shifted ? `; ${counted(shifted, "page")} changed in probability.` : ".",
  ]);
}

function describe({ first, last, was, label }) {
  const { index, pages } = state.document;
  const range = first === last ? `${pages[first]}` : `${pages[first]}–${pages[last]}`;
  const onclick = () => inTurn(() => goToPlace(index, first));
  return [
    el("button", { class: "link", "aria-label": `Go to page ${pages[first]}`, onclick }, range),
    ` ${category(was).name} → ${category(label).name}`,
  ];
}

function focusChoice(step) {
  const choices = [...$("choices").children];
  const focused = choices.indexOf(document.activeElement);
  const from = focused >= 0 ? focused : choices.findIndex((choice) => choice.matches(".chosen"));
  choices.at((from + step) % choices.length)?.focus();
}

function setUpCorrecting() {
  $("choices").addEventListener("click", ({ target }) => inTurn(() => choose(target.closest(".choice"))));
  $("undo").ariaDisabled = true;
  onClick("undo", undo);
  drawers.push(drawWeight);
  $("weight").addEventListener("input", () => inTurn(() => setWeight(() => $("weight").valueAsNumber)));
  $("rival").addEventListener("change", () => {
    state.rival = category($("rival").value).name;
    loadPage();
  });
  [...KEYS].forEach((key, row) => (keys[key] = () => row < order.length && pin(categories[order[row]].name)));
  const unpin = () => pin(null);
  const heavier = () => setWeight((at) => at + 1);
  Object.assign(keys, {
    c: confirmLabel,
    x: unpin,
    delete: unpin,
    backspace: unpin,
    u: undo,
    "-": () => setWeight((at) => at - 1),
    "+": heavier,
    "=": heavier,
  });
  // What has the focus when Enter's turn comes is what the arrows before it have chosen.
  const move = (step) => () => (pageIsSettled() ? focusChoice(step) : inTurn(() => focusChoice(step)));
  const chooseFocused = () => {
    const now = pageIsSettled() ? document.activeElement : null;
    inTurn(() => choose((now ?? document.activeElement).closest(".choice")));
  };
  Object.assign(instantKeys, { arrowup: move(-1), arrowdown: move(1), enter: chooseFocused });
}
