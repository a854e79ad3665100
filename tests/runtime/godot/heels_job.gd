# Where Godot has some bones in each outfit, on a skeleton whose feet are named as retargeting leaves them.
extends "job.gd"

const Wardrobe := preload("addons/digifit/digifit_wardrobe.gd")


func work() -> Array:
	var state := GLTFState.new()
	var document := GLTFDocument.new()
	document.append_from_file("res://wardrobe.glb", state)
	var model: Node3D = document.generate_scene(state)
	var skeleton: Skeleton3D = model.find_children("*", "Skeleton3D")[0]
	var wardrobe := Wardrobe.new()
	model.add_child(wardrobe)
	model.rotation.x = 1
	root.add_child(model)
	skeleton.set_bone_name(skeleton.find_bone("Foot.L"), "LeftFoot")
	wardrobe.open("res://wardrobe.json", model)
	var found := []
	for outfit: Array in job.outfits:
		wardrobe.wear(outfit)
		for frame in 2:
			skeleton.reset_bone_pose(0)
			await skeleton.skeleton_updated
			if frame == 0:
				await process_frame
		var places := []
		for bone: String in job.bones:
			var place := model.to_local(skeleton.global_transform * skeleton.get_bone_global_pose(skeleton.find_bone(bone)).origin)
			places.append([place.x, place.y, place.z])
		found.append(places)
		await process_frame
	return found
