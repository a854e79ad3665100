"""Avatars that arrive dressed: which piece is what, how the clothes are layered, and the skin that is missing."""
