"""Places where memories live, behind one protocol."""
