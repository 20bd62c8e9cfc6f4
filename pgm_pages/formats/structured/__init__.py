"""Files that hold a whole volume with its structure."""
