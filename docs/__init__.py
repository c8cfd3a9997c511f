"""The manual, which is installed so that the window can show it."""
