"""The size limits that are checked before work starts. docs/formats.md lists them for users."""

MAX_GENERATION_EXPONENT = 4096
MAX_GENERATION = 1 << MAX_GENERATION_EXPONENT
MAX_COORDINATE_EXPONENT = MAX_GENERATION_EXPONENT + 32
MAX_LEVEL = MAX_COORDINATE_EXPONENT + 16  # Allows a pattern at the coordinate limit to be padded.
MAX_DECIMAL_DIGITS = 1300  # Sufficient for any of the values above.
MAX_SEED = (1 << 64) - 1
MAX_BOARD_SIDE = 2_000_000_000  # Golly has the same limit.

MAX_FILE_BYTES = 1 << 29  # After decompression.
MAX_COMMENT_LINES = 100_000
MAX_LISTED_CELLS = 1 << 24  # Applies to cells(), the sets engine and Life 1.06.
MAX_RLE_CELLS = 1 << 28
MAX_PLAINTEXT_AREA = 1 << 28
MAX_SOUP_AREA = 1 << 28
MAX_ARRAY_AREA = 1 << 32
MAX_CENSUS_CELLS = 1 << 22  # Applies to a pattern that is split into objects or components.
MAX_CENSUS_EXTENT = 1 << 50
MAX_PART_SIDE = 1024  # Applies to the pattern that `find` searches for.
MAX_COLLIDING_CELLS = 2000

MAX_SERIES_GENERATIONS = 10**7
MAX_PROBABILITIES = 10_000
MAX_RUNS = 10**7  # Per sweep or cloud.
MAX_SOUPS = 10**15
MAX_FRAMES = 1000
MAX_IMAGE_SIDE = 4096

MIN_MEMORY_MB = 64
MAX_MEMORY_MB = 1 << 24

MAX_RULE_FILE_BYTES = 1 << 24
# The row count of a @TABLE, and rows times states, after expanding variables and symmetries.
MAX_TABLE_ROWS = 1 << 21
MAX_TABLE_BITS = 1 << 27
