"""VRM, by way of the VRM add-on, which reads and writes the format and keeps its data on the armature."""
