"""Sets of cells as hash-consed quadtrees.

The operations are iterative. They process one level at a time, as a NumPy array of its distinct
nodes. So their cost depends on the distinct node count, and a tree may have thousands of levels.
"""
