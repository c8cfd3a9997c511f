"""The panels of the Lab dock: sweeps, phase diagrams, decay curves and occupancy."""
