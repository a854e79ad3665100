"""A character in a .blend file: its garments, hair, bakes and checks."""
