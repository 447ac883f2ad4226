"""One module for each group of rows, with `prepare` for its slow inputs and `measure`."""
