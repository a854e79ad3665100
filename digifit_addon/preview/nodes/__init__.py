"""The node groups, as Python. Only nodes that Blender 4.2 has are used."""
