"""Projection, baking and fingerprints."""
