"""The set-based reference engine, which defines the correct result for the other engines."""
