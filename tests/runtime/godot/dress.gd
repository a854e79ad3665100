# The wardrobe on meshes made from plain arrays. Answers each case's state after opening, and after each step.
extends "job.gd"

const Wardrobe := preload("addons/digifit/digifit_wardrobe.gd")


func model_of(surfaces: Array) -> Node3D:
	var model := Node3D.new()
	var instances := {}
	for surface: Dictionary in surfaces:
		if not instances.has(surface.node):
			instances[surface.node] = MeshInstance3D.new()
			instances[surface.node].name = surface.node
			instances[surface.node].mesh = ArrayMesh.new()
			instances[surface.node].mesh.add_blend_shape("Heavier") # which moves nothing
			instances[surface.node].mesh.blend_shape_mode = Mesh.BLEND_SHAPE_MODE_NORMALIZED
			model.add_child(instances[surface.node])
		var arrays := []
		arrays.resize(Mesh.ARRAY_MAX)
		arrays[Mesh.ARRAY_VERTEX] = PackedFloat32Array(surface.positions).to_byte_array().to_vector3_array()
		var shape := arrays.duplicate()
		arrays[Mesh.ARRAY_INDEX] = PackedInt32Array(surface.indices)
		instances[surface.node].mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, [shape])
	return model


func state_of(wardrobe: Wardrobe, model: Node3D) -> Dictionary:
	var surfaces := []
	for instance: MeshInstance3D in model.get_children():
		for number in instance.mesh.get_surface_count():
			var arrays := instance.mesh.surface_get_arrays(number)
			var positions: PackedFloat32Array = arrays[Mesh.ARRAY_VERTEX].to_byte_array().to_float32_array()
			surfaces.append({"visible": instance.visible, "positions": positions, "indices": arrays[Mesh.ARRAY_INDEX]})
			if instance.name == "Trousers":
				var shape: PackedVector3Array = instance.mesh.surface_get_blend_shape_arrays(number)[0][Mesh.ARRAY_VERTEX]
				var shaped := shape.to_byte_array().to_float32_array()
				surfaces[-1].heavier = range(shaped.size()).map(func(i): return shaped[i] - positions[i])
	return {"error": wardrobe.error if wardrobe.error else null, "surfaces": surfaces}


func states_of(case: Dictionary) -> Array:
	var model := model_of(case.surfaces)
	var wardrobe := Wardrobe.new()
	var opened := wardrobe.open(case.folder.path_join("wardrobe.json"), model)
	var states := [state_of(wardrobe, model)]
	for step: Dictionary in case.steps if opened else []:
		wardrobe.settings.classic = step.classic
		if wardrobe.wear_outfit(step.outfit) if step.has("outfit") else wardrobe.wear(step.wear):
			for hair: String in step.get("offsets", {}):
				wardrobe.set_hair_offset(hair, step.offsets[hair])
		states.append(state_of(wardrobe, model))
	wardrobe.free()
	model.free()
	return states


func work() -> Array:
	return job.cases.map(states_of)
