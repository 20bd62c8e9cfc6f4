// Categories, the model's progress, and keeping up with other tabs.

const POLL_MS = 500;
let [revision, learning, polling, fetching] = [0, null, null, false];

/** Ask what has changed, and again soon while the model is learning. It holds up no key. */
async function keepUp() {
  clearTimeout(polling);
  if (fetching) return (polling = setTimeout(keepUp, POLL_MS / 10));
  fetching = true;
  const now = await source.state(revision).catch(() => null);
  fetching = false;
  if (now) takeState(now);
  if (learning?.busy) polling = setTimeout(keepUp, now ? POLL_MS : 10 * POLL_MS);
}

function takeState(now) {
  ({ revision, learning } = now);
  now.documents.forEach(drawEntry);
  drawLearning();
  const isOld = () => state.beliefs && summaries.get(state.document.index).revision > state.document.summary.revision;
  const renamed = state.beliefs && JSON.stringify(now.legend.categories) !== JSON.stringify(categories);
  if (isOld() || renamed) inTurn(() => (isOld() || renamed) && refresh());
}

async function refresh() {
  const answer = await source.document(state.document.index);
  const pinsOf = ({ beliefs, legend }) => Object.entries(beliefs?.pins ?? {}).map(([t, k]) => [t, legend.categories[k].name]);
  showChange(answer, `${pinsOf(answer)}` !== `${pinsOf(state.document)}` && "The pins were changed elsewhere.");
}

function drawLearning() {
  const { on, behind, trained, pages, estimate, problem } = learning;
  const progress = trained ? `Learned from ${counted(pages, "page")}.` : "Waiting for labels.";
  $("learning").textContent = !on ? "" : problem ? `Training failed: ${problem}` : behind ? "Learning…" : progress;
  const round = (share) => Math.round(100 * share);
  fill($("estimate"), estimate ? [
    el("b", {}, estimate.random ? `About ${round(estimate.accuracy)}% right` : `${round(estimate.accuracy)}% right`),
    ` (${round(estimate.low)}–${round(estimate.high)}%)`,
    estimate.random ? `, by ${estimate.pages} random pages.` : ` on ${estimate.pages} of your pins, perhaps the hard pages.`,
  ] : [trained && "Too few labels to estimate its accuracy."]);
  $("learn").hidden = on;
  $("save-model").hidden = !trained;
}

function editCategories() {
  if (!state.beliefs) return;
  const options = (chosen) => order.map(category).filter(chosen).map(({ name }) => el("option", { value: name }, name));
  for (const id of ["renamed", "merged"]) fill($(id), options(({ own }) => own));
  fill($("merged-into"), options(() => true));
  $("rename-category").hidden = !$("renamed").length;
  $("merge-category").hidden = !$("merged").length || categories.length < 2;
  $("new-category").value = $("new-name").value = "";
  $("add-and-pin").textContent = `Add, and pin ${pageIsSettled() ? pagesNamed() : "the page"}`;
  $("categories").showModal();
}

async function addCategory(typed, pinned) {
  const { name } = await save("categories", { name: typed, old: null });
  showChange(await source.document(state.document.index), `Added ${name}.`);
  if (pinned) await pin(name);
}

async function renameCategory(old, name, verb) {
  await save("categories", { name, old }, `changing ${old} to ${name}`);
  showChange(await source.document(state.document.index), verb);
}

/** A dialog's form closes it at once, and `command` reads its fields before they can change. */
function onSubmit(id, command) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    inTurn(command(event));
    $(id).closest("dialog").close();
    focusPages();
  });
}

function setUpLearning() {
  instantKeys.a = editCategories;
  $("edit-categories").addEventListener("click", editCategories);
  onSubmit("add-category", ({ submitter }) => addCategory.bind(null, $("new-category").value, submitter === $("add-and-pin")));
  onSubmit("rename-category", () => {
    const [old, name] = [$("renamed").value, $("new-name").value];
    return () => renameCategory(old, name, `Renamed ${old} to ${name}.`);
  });
  onSubmit("merge-category", () => {
    const [old, name] = [$("merged").value, $("merged-into").value];
    return () => renameCategory(old, name, `Merged ${old} into ${name}.`);
  });
  onClick("learn", () => save("learn", {}).then(focusPages));
  otherTabs.addEventListener("message", keepUp);
  addEventListener("focus", keepUp);
}
