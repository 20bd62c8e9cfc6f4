"""Arrays, numba helpers, atomic writes and the storage codec."""
