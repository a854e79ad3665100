"""Outfits as they leave Blender: applied meshes, engine packages and reports."""
