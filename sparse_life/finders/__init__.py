"""Searches for construction: matches of a part, collisions, lanes, placements and syntheses."""
