"""An artist's meshes, rigs and materials as arrays, at rest or as displayed."""
