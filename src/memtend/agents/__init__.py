"""Each coding agent's hooks, skill and installer."""
