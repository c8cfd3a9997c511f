"""Dialogs: input forms, the command palette, the help browser and the shortcut list."""
