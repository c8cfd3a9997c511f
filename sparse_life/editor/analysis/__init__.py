"""Background analyses of the current board: look-ahead and lifetime estimates."""
