"""The names and the icon by which the desktop environment identifies the application."""

from pathlib import Path

APPLICATION_NAME = "Sparse Life"
APPLICATION_ID = "sparse-life"  # Wayland requires that this is the stem of the .desktop file.
ICON_PATH = Path(__file__).with_name("icon.svg")
