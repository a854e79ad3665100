# For each model and pose: how every bone has moved since rest, once the helpers have. Matrices are in rows.
extends "job.gd"

const Helpers := preload("helpers.gd")


func work() -> Variant:
	var answers := []
	for case: Dictionary in job.cases:
		var document := GLTFDocument.new()
		var state := GLTFState.new()
		document.append_from_file(case.model, state)
		var model: Node3D = document.generate_scene(state)
		model.transform = Transform3D(Basis(Vector3.UP, 1.0).scaled(Vector3.ONE * 2), Vector3.ONE)
		root.add_child(model)
		var skeleton: Skeleton3D = model.find_children("*", "Skeleton3D")[0]
		var hips := skeleton.get_bone_parent(skeleton.find_bone(case.entries.filter(func(entry): return entry.has("helpers"))[0].helpers.capsules[0].bone))
		var legs := Array(skeleton.get_bone_children(hips))
		var names := legs.map(skeleton.get_bone_name)
		for number in legs.size(): # as retargeting does
			if "_Helper_" not in names[number]:
				skeleton.set_bone_name(legs[number], "Renamed%d" % number)
		Helpers.of(skeleton).dress(case.entries)
		for number in legs.size():
			if "_Helper_" not in names[number]:
				skeleton.set_bone_name(legs[number], names[number])
		var poses := []
		for pose: Dictionary in case.poses:
			skeleton.reset_bone_poses()
			for bone in skeleton.get_bone_count():
				if pose.has(skeleton.get_bone_name(bone)):
					skeleton.set_bone_global_pose(bone, _matrix(pose[skeleton.get_bone_name(bone)]) * skeleton.get_bone_global_rest(bone))
			for _frame in case.get("frames", 1):
				await skeleton.skeleton_updated
			poses.append(_moves(skeleton))
			await process_frame
		answers.append({"poses": poses})
		model.free()
	return answers


func _matrix(m: Array) -> Transform3D:
	return Transform3D(Vector3(m[0], m[4], m[8]), Vector3(m[1], m[5], m[9]), Vector3(m[2], m[6], m[10]), Vector3(m[3], m[7], m[11]))


func _moves(skeleton: Skeleton3D) -> Dictionary:
	var moves := {}
	for bone in skeleton.get_bone_count():
		var move := skeleton.get_bone_global_pose(bone) * skeleton.get_bone_global_rest(bone).affine_inverse()
		var columns := [move.basis.x, move.basis.y, move.basis.z, move.origin]
		moves[skeleton.get_bone_name(bone)] = range(3).map(func(row): return columns.map(func(column): return column[row]))
	return moves
