"""Rebuilds the weights of the judge's classifier."""
