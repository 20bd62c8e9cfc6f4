// The dialog that offers the labelled result.

const FORMAT_NAMES = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };
const KEPT_STRUCTURE = {
  mets: "If it has a logical structure, viewers go on showing that one, and yours is added beside it.",
  iiif: "If it has ranges, viewers show them first, and yours after them.",
  pdf: "If it has bookmarks, viewers show them first, and yours after them.",
};

function offerDownloads() {
  const { index, name, copies = {} } = state.document;
  const offer = (what, buttons) => el("div", { class: "offer", role: "group", "aria-label": what }, el("span", {}, what), buttons);
  const button = (text, kind, query) => el("button", { onclick: () => download(kind, query()) }, text);
  const tables = (document) =>
    [["A row per page", "pages"], ["A row per section", "sections"], ["The outline", "outline"]].map(([what, kind]) =>
      offer(what, Object.entries(FORMAT_NAMES).map(([format, text]) => button(text, kind, () => ({ document, format })))));
  const kinds = Object.keys(copies);
  const effect = el("small", { id: "replace-effect" });
  const replace = el("input", { id: "replace", type: "checkbox", "aria-describedby": "replace-effect", onchange: explain });
  function explain() {
    effect.textContent = replace.checked ? "Viewers will show only yours." : kinds.map((kind) => KEPT_STRUCTURE[kind]).join(" ");
  }
  explain();
  const copy = (kind) => button(copies[kind], kind, () => ({ document: index, replace: replace.checked || null }));
  fill($("offers"), [
    ...(state.beliefs ? [el("h3", {}, name), tables(index)] : []),
    kinds.length > 0 && [
      offer("With its outline", [...kinds.map(copy), copies.pdf && button("A PDF for each part", "pdf-parts", () => ({ document: index }))]),
      el("div", { class: "option" }, el("label", {}, replace, "Replace the structure that the file has"), effect),
    ],
    ...(entries.size > 1 ? [el("h3", {}, `All ${counted(entries.size, "document")}`), tables(null)] : []),
  ]);
  say($("download-status"), []);
  $("downloads").showModal();
}

function download(kind, query, line = $("download-status")) {
  busy(async () => {
    say(line, "Preparing…");
    await queue;
    while (kind === "model" && (await source.state(revision)).learning.behind) {
      await new Promise((later) => setTimeout(later, POLL_MS));
    }
    const response = await request(`downloads/${kind}`, { ...query, weight: state.weight });
    const { name, notices } = JSON.parse(decodeURIComponent(response.headers.get("X-Download")));
    const address = URL.createObjectURL(await response.blob());
    el("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
    say(line, [`Downloaded ${name}.`, ...notices].join(" "), notices.length > 0);
  }, line);
}

function setUpDownloads() {
  // A pin that is being saved changes no offer; a move to another document does.
  instantKeys.d = () => (pageIsSettled() ? offerDownloads() : inTurn(offerDownloads));
  $("open-downloads").addEventListener("click", instantKeys.d);
  $("save-model").addEventListener("click", () => download("model", {}, $("status")));
}
