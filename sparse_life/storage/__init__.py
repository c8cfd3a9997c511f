"""File access that is independent of format: paths, archives and atomic writes."""
