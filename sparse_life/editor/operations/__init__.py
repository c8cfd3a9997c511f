"""Operations that modify a document's cells, selection or parameters."""
