"""The engine that steps sparse 64×64 tiles one generation at a time."""
