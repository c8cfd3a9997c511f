"""The bars around the canvas: status bar, timeline, tab strip and toolbar widgets."""
