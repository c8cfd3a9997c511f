"""Infrastructure that is independent of Life: memory limits, progress, tasks and processes."""
