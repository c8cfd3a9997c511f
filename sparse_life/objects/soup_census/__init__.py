"""Named soups, and the object counts that they produce."""
