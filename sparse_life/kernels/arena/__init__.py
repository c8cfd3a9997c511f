"""The arena, which runs small patterns until they stabilise and splits them into objects."""
