"""Searches for glider syntheses."""
