"""Execution of Python scripts, which use the library's API or Golly's API.

A script modifies `context.script_context`, which holds an uncommitted copy of every tab. The window
runs scripts in a child process, so that Esc can always stop a script, a crash does not affect the
window, and the working directory, import path and output are isolated. `process` is the parent's
side, and `interpreter` is the child's. Without a window, `headless` runs a script in the caller's
process.
"""
