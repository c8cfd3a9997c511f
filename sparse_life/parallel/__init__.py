"""Parallel execution on local threads or on a Dask cluster."""
