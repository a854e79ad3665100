"""Operators and panels: thin wrappers round the API."""
