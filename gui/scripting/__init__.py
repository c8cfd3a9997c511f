"""The window's side of scripting: the runner, the dialogs and input event forwarding."""
