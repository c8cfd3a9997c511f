"""Limits, validation, parsing and formatting of scalar values, and JSON schemas."""
