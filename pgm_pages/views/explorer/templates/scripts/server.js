// The explorer asks Python, which does all the inference.

async function request(path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The explorer has stopped, so that was not done. Earlier pins are saved.");
  });
  if (response.ok) return response;
  const reason = await response.json().catch(() => ({}));
  const message = reason.error ?? `The explorer failed, with status ${response.status}.`;
  throw Object.assign(new Error(message), { refused: response.status === 409 });
}

const ask = async (...question) => (await request(...question)).json();

const source = {
  state: (since = 0) => ask("state", { since }),
  grammar: () => ask("grammar"),
  document: (index) => ask(`documents/${index}`, { weight: state.weight }),
  outline: (index) => ask(`documents/${index}/outline`, { weight: state.weight }),
  page: (index, position) => ask(`documents/${index}/pages/${position}`, { weight: state.weight, rival: state.rival }),
  next: async (skip, within) => (await ask("next", {}, { skip, within })).place,
};
