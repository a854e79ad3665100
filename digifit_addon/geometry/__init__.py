"""Meshes, graphs, solvers and rasters, as arrays. Nothing here knows of clothes or of Blender."""
