// Editing the outline. Each edit says of one page whether a section starts there, and what it is.

/** `change` gets the outline and its current row, and gives a page, what to say of it, and why. */
function outlineEdit(change) {
  return async () => {
    if (!state.beliefs) return;
    const rows = await currentOutline();
    const [position, said, what] = change(rows, currentRow(rows));
    const where = pagesNamed([position, position]);
    const answer = await save(`documents/${state.document.index}/pages/${position}/start`, said, `${what} at ${where}`);
    showChange(answer, answer.step ? `${what[0].toUpperCase()}${what.slice(1)} at ${where}.` : "That is so already.");
  };
}

function sectionAt(rows, row) {
  if (row < 0) throw new Error("No section has started by this page: press S to start one.");
  return rows[row];
}

const startSection = outlineEdit(() => [state.position, { start: true }, "a section’s start"]);

const endSection = outlineEdit(() => {
  if (state.position + 1 === pageCount()) throw new Error("Every section ends at the last page.");
  return [state.position + 1, { start: true }, "the next section’s start"];
});

const joinSection = outlineEdit((rows, row) => [sectionAt(rows, row).first, { start: false }, "no section’s start"]);

const cutStack = outlineEdit(() => [state.position, { start: true, cut: true }, "a cut in the stack"]);

const indent = (step) => outlineEdit((rows, row) => {
  const level = sectionAt(rows, row).level + step;
  if (level < 1) throw new Error("This section is at the top level.");
  if (level > (rows[row - 1]?.level ?? 0) + 1) throw new Error("There is no section above to put this one in.");
  return [rows[row].first, { start: true, level }, `level ${level}`];
});

function askForTitle() {
  if (!state.beliefs) return;
  const known = waiting === 0 && outlineOf === state.document;
  $("section-title").value = (known && outline[currentRow()]?.title) || "";
  $("retitle").showModal();
  $("section-title").select();
}

function setUpOutlineEdits() {
  const commands = { "start-section": startSection, "end-section": endSection, "join-section": joinSection,
    "outdent": indent(-1), "indent": indent(1), "cut-stack": cutStack };
  for (const [id, command] of Object.entries(commands)) onClick(id, command);
  Object.assign(keys, {
    s: (shift) => (shift ? endSection : startSection)(),
    w: joinSection,
    "<": commands.outdent,
    ",": commands.outdent,
    ">": commands.indent,
    ".": commands.indent,
    b: cutStack,
  });
  instantKeys.r = askForTitle;
  $("ask-for-title").addEventListener("click", askForTitle);
  onSubmit("retitle-section", () => {
    const title = $("section-title").value;
    return outlineEdit((rows, row) => [rows[row]?.first ?? state.position, { start: true, title }, `the title “${title}”`]);
  });
}
