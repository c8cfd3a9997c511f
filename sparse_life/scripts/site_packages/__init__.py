"""Packages that scripts can import. This directory is on `sys.path` while a script runs."""
