"""The searches that the Finder dock runs, and their results."""
