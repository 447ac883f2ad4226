"""A unit is named by the part of the source that holds it, and its id there."""

MEMORY = "memory"


def unit(part: str, id: str) -> str:
    return f"{part}/{id}"


def part_of(unit: str) -> str:
    return unit.partition("/")[0]


def id_in(unit: str) -> str:
    return unit.partition("/")[2]
