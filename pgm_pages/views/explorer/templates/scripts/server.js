// The explorer asks Python, which does all the inference.

async function request(path, query = {}, body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", "X-Explorer-Run": data.run },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("The explorer has stopped, so that was not done. Earlier pins are saved.");
  });
  if (response.ok) return response;
  const reason = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(reason.error);
}

const ask = async (...question) => (await request(...question)).json();

const source = {
  document: (index) => ask(`documents/${index}`, { weight: state.weight }),
  page: (index, position) =>
    ask(`documents/${index}/pages/${position}`, { weight: state.weight, rival: state.rival }),
  pin: (index, position, category) =>
    ask(`documents/${index}/pages/${position}/pin`, { weight: state.weight }, { category }),
};
