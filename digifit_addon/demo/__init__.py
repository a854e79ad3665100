"""A generated mannequin with garments that clash, and hair."""
