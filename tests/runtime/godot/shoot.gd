# Draws each shot in the example scene, with one flat colour for each layer.
extends "job.gd"


func work() -> Dictionary:
	var view := SubViewport.new()
	view.size = Vector2i.ONE * job.size
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var example: Node3D = load("res://wardrobe_example.tscn").instantiate()
	root.add_child(view)
	view.add_child(example)
	var wardrobe := example.get_node("Character/DigiFitWardrobe")
	var tile: Button = example.tiles[wardrobe.worn[0]]
	for slider in example.find_children("*", "HSlider", true, false):
		assert(slider.is_greater_than(tile), "many sliders would push the garments out of sight")
	tile.button_pressed = false
	await wardrobe.changed
	assert(tile.text not in wardrobe.worn)
	example.get_node("Panel").hide()
	var camera: Camera3D = example.get_node("Camera")
	camera.set_orthogonal(1.9, 2, 6)
	camera.environment.background_color = Color.BLACK
	var player: AnimationPlayer = example.find_child("AnimationPlayer")
	var clip := player.current_animation
	var views := []
	for shot: Dictionary in job.shots:
		player.play(clip)
		player.seek(shot.time - job.start, true)
		player.pause()
		if not shot.time:
			example.find_child("Skeleton3D").reset_bone_poses()
		for mesh: MeshInstance3D in example.find_children("*", "MeshInstance3D"):
			if mesh.find_blend_shape_by_name("Heavier") >= 0: # before the change, which must keep it
				mesh.set_blend_shape_value(mesh.find_blend_shape_by_name("Heavier"), shot.morph)
		wardrobe.settings.classic = shot.method == "CLASSIC"
		assert(wardrobe.wear(shot.outfit))
		for place in shot.outfit.size() + 1:
			var material := StandardMaterial3D.new()
			material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
			material.cull_mode = BaseMaterial3D.CULL_DISABLED
			material.albedo_color = Color((place + 1) / 10.0, 0, 0)
			for mesh: MeshInstance3D in wardrobe.meshes_of(shot.outfit[place - 1]) if place else [example.find_child("Body")]:
				mesh.material_override = material
				mesh.lod_bias = 128
		var angle := deg_to_rad(shot.azimuth)
		camera.look_at_from_position(Vector3(4 * sin(angle), 0.9, 4 * cos(angle)), Vector3(0, 0.9, 0))
		for frame in 2:
			await RenderingServer.frame_post_draw
		var image := view.get_texture().get_image()
		image.flip_y()
		image.convert(Image.FORMAT_R8)
		views.append(Array(image.get_data()).map(func(red): return roundi(red / 25.5)))
	return {"views": views}
