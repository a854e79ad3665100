"""Cutting exported copies down to what a platform can draw."""
