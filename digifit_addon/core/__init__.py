"""Arrays in, arrays out. Lengths are in metres. Nothing here imports bpy."""
