// A pasted text, its ranked categories, and each word's part in one of them.

let subject = null;

const rankSubjects = coalesced(async () => {
  const { ranking, chosen, text, note } = await ask("subjects", {}, { text: $("abstract").value, category: subject })
    .catch((error) => ({ ranking: [], text: [], note: error }));
  const focused = $("ranking").contains(document.activeElement);
  fill($("ranking"), ranking.map(({ index, name, title, probability }, rank) => {
    const onclick = () => {
      subject = index;
      rankSubjects();
    };
    return el("li", {}, el("button", { "aria-pressed": index === chosen, "--p": probability, onclick },
      el("small", {}, rank + 1),
      el("span", {}, el("b", {}, name), title),
      el("span", {}, percent(probability))));
  }));
  if (focused) $("ranking").querySelector("[aria-pressed=true]")?.focus();
  const name = ranking.find(({ index }) => index === chosen)?.name;
  fill($("contributions-legend"), name === undefined ? [] : [
    el("mark", { class: "for" }, `for ${name}`),
    el("mark", { class: "against" }, "against"),
  ]);
  fill($("contributions"), marked(text));
  say($("ranking-status"), note.message ?? note, note instanceof Error);
}, $("ranking-status"));

function showView(name) {
  for (const other of ["pages", "subjects"]) {
    $(`${other}-view`).hidden = other !== name;
    $(`show-${other}`).ariaPressed = other === name;
  }
  if (name === "pages") return redraw();
  $("abstract").focus();
  rankSubjects();
}

function setUpSubjects() {
  $("show-pages").addEventListener("click", () => showView("pages"));
  $("show-subjects").addEventListener("click", () => showView("subjects"));
  $("abstract").addEventListener("input", () => {
    subject = null;
    rankSubjects();
  });
}
