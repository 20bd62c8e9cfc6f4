// The dialog that offers the labelled result.

const FORMAT_NAMES = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };

function offerDownloads() {
  const { index, name, copies } = state.document;
  const offer = (what, buttons) => el("div", { class: "offer", role: "group", "aria-label": what }, el("span", {}, what), buttons);
  const button = (text, kind, query) => el("button", { onclick: () => download(kind, query) }, text);
  const tables = (document) =>
    [["A row per page", "pages"], ["A row per section", "sections"]].map(([what, kind]) =>
      offer(what, Object.entries(FORMAT_NAMES).map(([format, text]) => button(text, kind, { document, format }))));
  const structured = copies.map((kind) => button(kind, kind, { document: index }));
  fill($("offers"), [
    el("h3", {}, name),
    tables(index),
    copies.length > 0 && offer("With its structure", structured),
    ...(data.documents.length > 1 ? [el("h3", {}, `All ${counted(data.documents.length, "document")}`), tables(null)] : []),
  ]);
  say($("download-status"), []);
  $("downloads").showModal();
}

function download(kind, query) {
  busy(async () => {
    say($("download-status"), "Preparing…");
    const response = await request(`downloads/${kind}`, { ...query, weight: state.weight });
    const name = decodeURIComponent(response.headers.get("X-File-Name"));
    const address = URL.createObjectURL(await response.blob());
    el("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
    say($("download-status"), `Downloaded ${name}.`);
  }, $("download-status"));
}
