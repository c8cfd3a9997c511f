"""Pattern file formats. Reading detects the format by content, and writing by extension."""
