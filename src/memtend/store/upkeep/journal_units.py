"""How the store's rows are named in its journal."""

VECTORS = "vectors"
KEYWORDS = "keywords"


def entry_unit(index: str, memory: str) -> str:
    """A memory's unit is its id. Its entries in each index are a unit of their own."""
    return f"{index}:{memory}"


def split(unit: str) -> tuple[str, str]:
    """Give the index, or "" for the memory itself, and the memory's id."""
    index, _, memory = unit.partition(":")
    return (index, memory) if index in (VECTORS, KEYWORDS) else ("", unit)


def units_of(memory: str) -> list[str]:
    return [memory, entry_unit(VECTORS, memory), entry_unit(KEYWORDS, memory)]
