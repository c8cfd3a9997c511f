"""The camera, and the display state of each tab."""
