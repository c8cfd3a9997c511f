"""The index of pattern files that the Library dock lists."""
