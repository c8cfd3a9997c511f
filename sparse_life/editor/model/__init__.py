"""A document's data: its board, undo history, timeline and floating selection."""
