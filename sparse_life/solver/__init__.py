"""SAT-based search for predecessors, still lifes, oscillators and ships."""
