"""Trains the model that labels single memories."""
