"""The canvas: board rendering, mouse input and notification banners."""
