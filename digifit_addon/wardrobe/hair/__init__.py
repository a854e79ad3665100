"""Hairlines, heads and fitted hair."""
