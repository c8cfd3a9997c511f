"""Classification of a pattern: its period, velocity, growth and rule range."""
