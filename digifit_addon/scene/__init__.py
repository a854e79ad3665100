"""Reading and writing Blender data."""
