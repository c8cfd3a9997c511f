"""The Finder dock, which starts and stops all searches and displays their results."""
