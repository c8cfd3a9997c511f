"""Lanes, crossings, conduits and other components of glider circuits."""
