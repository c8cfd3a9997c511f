"""Assistance for circuit construction: streams, snapping and hints."""
