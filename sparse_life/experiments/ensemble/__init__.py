"""Ensembles: runs that are averaged at logarithmically spaced generations."""
