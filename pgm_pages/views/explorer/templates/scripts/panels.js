// The current page: its text and its explanation.

const SOURCES_LISTED = 8;
const NEGLIGIBLE = 0.005;
// A word as the tokenizer has it: a hyphen at the end of a line, or a soft one, does not end it.
const WORD = /[\p{L}\p{M}\p{N}]+(?:(?:[-¬\u00ad\u2010\u2e17][ \t\r]*\n[ \t]*|\u00ad)[\p{L}\p{M}\p{N}]+)*/gu;
const folded = (word) => word.replace(/[-¬\u00ad\u2010\u2e17\s]/g, "").normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ");

/** Mark the telling words in the plain pieces of a text, except where one is part of another. */
function withWords(pieces, words = {}) {
  return pieces.flatMap((piece) => {
    if (Array.isArray(piece)) return [piece];
    const cut = [];
    let done = 0;
    for (const { 0: word, index } of piece.matchAll(WORD)) {
      const end = index + word.length;
      if (!Object.hasOwn(words, folded(word))) continue;
      const [before, after] = [piece.slice(Math.max(0, index - 3), index), piece.slice(end, end + 2)];
      if (/\p{L}[-¬] $/u.test(before) || /^([-¬](\s|$)|['’]t)/.test(after)) continue;
      cut.push(piece.slice(done, index), [word, words[folded(word)], "word"]);
      done = end;
    }
    return [...cut, piece.slice(done)];
  });
}

function drawPage() {
  const t = state.position;
  const { pages, printed, truth } = state.document;
  const label = state.beliefs.path[t];
  if (document.activeElement !== $("page")) $("page").value = pages[t];
  $("label").textContent = category(label).name;
  paint($("label"), label);
  $("page-note").textContent = [
    truth[t] >= 0 && truth[t] !== label && `the input says ${categories[truth[t]].name}`,
    printed[t] && `printed ${printed[t]}`,
  ].filter(Boolean).join(" · ");
  if (shownPlace !== placeKey()) markStale(true);
  loadPage();
}

let shownPlace = null;
const placeKey = () => `${state.document.index} ${state.position}`;
const markStale = (stale) => ["text", "why", "versus"].forEach((id) => $(id).classList.toggle("stale", stale));

const loadPage = coalesced(async () => {
  // Explaining a page takes longer than a pin, and must not compete with painting the map.
  await painted();
  if (!state.beliefs) return;
  const [place, legend] = [placeKey(), categories];
  const page = await source.page(state.document.index, state.position).catch((error) => ({ text: [], error }));
  if (place !== placeKey() || legend !== categories) return;
  $("text").dataset.empty = page.error ? `The page could not be loaded. ${page.error.message}` : "This page has no text.";
  fill($("text"), marked(withWords(page.text, page.words)));
  if (shownPlace !== place) $("text").scrollTop = $("why").scrollTop = 0;
  shownPlace = place;
  markStale(false);
  drawExplanation(page);
});

function drawExplanation({ a, b, rows, total, note }) {
  $("versus").hidden = !rows;
  if (!rows) return fill($("why"), [note && el("p", {}, note)]);
  $("panels").style.setProperty("--for", categories[a].colour);
  $("panels").style.setProperty("--against", categories[b].colour);
  $("favoured").textContent = categories[a].name;
  if (live) {
    const rivals = order.filter((k) => k !== a || k === b);
    fill($("rival"), rivals.map((k) => el("option", { value: k }, categories[k].name)));
    $("rival").value = b;
  } else {
    $("rival").textContent = categories[b].name;
  }
  // Infinite odds arrive as text, which JSON has no number for.
  const ranked = rows.toSorted((one, other) => Math.abs(other[1]) - Math.abs(one[1]));
  const listed = ranked.slice(0, SOURCES_LISTED).filter(([, odds]) => Math.abs(odds) >= NEGLIGIBLE);
  const rest = ranked.slice(listed.length).reduce((sum, [, odds]) => sum + Number(odds), 0);
  const widest = Math.max(...[total, ...rows.map(([, odds]) => odds)].map(Math.abs).filter(isFinite), 1e-9);
  const row = (name, odds, ...lines) =>
    el("tbody", {},
      el("tr", {},
        el("th", { scope: "row" }, name),
        el("td", { class: "scale" }, el("i", { class: side(odds), "--strength": Math.min(1, Math.abs(odds) / widest) })),
        el("td", { class: "value" }, signed(Number(odds)))),
      lines.filter((line) => line?.length).map((line) => el("tr", {}, el("td", { colspan: 3, class: "line" }, line))));
  const part = ([kind, name, odds]) =>
    el("span", { class: `part ${side(odds)}` }, el(["word", "heading"].includes(kind) ? "q" : "span", { dir: "auto" }, name), `\u00a0${signed(Number(odds))}`);
  note ||= total < 0 && "The label is on the best whole path, though it is not this page’s likeliest.";
  fill($("why"), [
    note && el("p", {}, note),
    el("table", {},
      row("Log odds, in all", total),
      listed.map(([name, odds, parts]) => row(name, odds, state.document.help[name], parts?.map(part))),
      Math.abs(rest) >= NEGLIGIBLE && row("the other sources", rest, "Each of them says less.")),
  ]);
}
