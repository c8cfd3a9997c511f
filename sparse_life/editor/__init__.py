"""The application's logic, without any dependency on Qt.

A `Workspace` holds the open documents and the named commands. Each document has a `DocumentWorker`:
a thread that owns its `Editor`, executes requests, and publishes immutable snapshots for its
`DocumentView`.
"""
