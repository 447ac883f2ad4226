"""One module per check: its manual page (the docstring), its detection and its fix."""
