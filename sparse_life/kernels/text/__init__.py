"""Encoding and decoding of the cell data in RLE and macrocell files."""
