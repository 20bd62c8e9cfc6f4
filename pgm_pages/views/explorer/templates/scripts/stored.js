// A report answers from what was written into it.

const source = {
  document: async (index) => data.stored[index],
  page: async (index, position) => data.stored[index].views[position],
};
