"""The bundled patterns, as RLE files."""
