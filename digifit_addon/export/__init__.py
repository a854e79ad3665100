"""Outfits as they leave Blender: applied meshes and engine packages."""
