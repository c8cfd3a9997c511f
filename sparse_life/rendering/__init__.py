"""Headless rendering of patterns: pixel intensities, palettes and images."""
