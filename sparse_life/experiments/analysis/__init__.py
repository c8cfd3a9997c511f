"""Statistical estimates, and fits of power laws and critical points."""
