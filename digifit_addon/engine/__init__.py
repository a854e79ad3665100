"""All the maths: arrays in, arrays out, and no bpy. Whoever calls it hands it its ray casts."""
