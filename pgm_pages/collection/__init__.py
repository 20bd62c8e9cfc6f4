"""Work over more pages than fit in memory: in batches, in parallel, and safe to interrupt."""
