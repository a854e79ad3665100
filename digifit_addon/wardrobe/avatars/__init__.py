"""Avatars that arrive dressed: importing them, taking them apart, and giving them the skin that they lack."""
