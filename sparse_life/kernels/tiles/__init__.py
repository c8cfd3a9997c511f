"""The tile engine's kernels, which step one generation at a time, with optional noise."""
