"""Finding the memories that bear on a query."""
