"""Analysis of the objects in a pattern: names, periods, parts and ash."""
