"""Experiments: time series, sweeps, ensembles, lifetimes, occupancy maps and soup searches."""
