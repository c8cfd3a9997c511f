"""Tabs, their worker threads, background tasks, autosave and the script host.

There are three kinds of thread. The *GUI thread* is the one that executes the calls that a
`Workspace` posts: it owns the workspace, its tabs and their views. Each document has a *worker
thread*, which owns its `Editor`. *Background threads* run tasks that need no editor.
"""
