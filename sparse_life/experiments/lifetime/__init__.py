"""Lifetimes of objects under noise, from runs or from single faults."""
