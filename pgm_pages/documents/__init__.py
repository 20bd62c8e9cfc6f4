"""The page table, its labels, and what people say of its pages."""
