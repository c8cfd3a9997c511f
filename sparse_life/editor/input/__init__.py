"""User input without Qt: mouse events, mouse tools and named commands."""
