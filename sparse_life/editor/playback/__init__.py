"""Running and seeking a document's simulation at a chosen speed."""
