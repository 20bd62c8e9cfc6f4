// A report answers from what was written into it.

const source = {
  state: async () => ({ documents: data.stored.map(({ summary }) => summary), legend: data.legend }),
  grammar: async () => data.grammar,
  document: async (index) => data.stored[index],
  outline: async (index) => data.stored[index].outline,
  page: async (index, position) => data.stored[index].views[position],
  async next(skip) {
    const { index, beliefs } = state.document;
    const position = beliefs?.suggested.find((t) => !skip.some(([d, p]) => d === index && p === t));
    return position === undefined ? null : [index, position];
  },
};
