"""A garment projected onto the skin, and its maps."""
