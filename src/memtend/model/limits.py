"""Sizes past which input is refused. docs/limits.md lists them for users."""

MEMORY_CHARACTERS = 1_000_000
FILE_BYTES = 1 << 30
FILE_ITEMS = 2_000_000  # lines, or in JSON records: each takes a kilobyte or two, however short
MARKDOWN_BYTES = 32 << 20
NESTING_DEPTH = 100
REQUEST_BYTES = 8 << 20
NAME_CHARACTERS = 256
TAGS = 100
TASK_FILE_BYTES = 256 << 10
PAGE_ITEMS = 1_000
VECTOR_WIDTH = 16_000

TOO_LONG = f"its text is longer than the limit of {MEMORY_CHARACTERS:,} characters"
