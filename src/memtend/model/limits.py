"""Sizes past which input is refused. docs/limits.md lists them for users."""

MEMORY_CHARACTERS = 1_000_000
FILE_BYTES = 1 << 30
MARKDOWN_BYTES = 32 << 20
NESTING_DEPTH = 100
REQUEST_BYTES = 8 << 20
