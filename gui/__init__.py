"""The main window: a thin Qt layer over `sparse_life.editor`, installed as `sparse_life.gui`."""
