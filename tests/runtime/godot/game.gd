# What a game does with characters. Answers what each step left, for test_games.py to judge.
extends "job.gd"

const Wardrobe := preload("addons/digifit/digifit_wardrobe.gd")

var scene := PackedScene.new()


func spawn(start_async := false) -> Wardrobe:
	var model := scene.instantiate()
	var wardrobe := Wardrobe.new()
	wardrobe.name = "Wardrobe"
	wardrobe.start_async = start_async
	model.add_child(wardrobe)
	root.add_child(model)
	wardrobe.open("res://wardrobe.json", model)
	return wardrobe


func body(wardrobe: Wardrobe) -> MeshInstance3D:
	return wardrobe.model.find_child("Body", true, false)


func shown(wardrobe: Wardrobe) -> Array:
	var meshes := wardrobe.model.find_children("*", "MeshInstance3D", true, false)
	return meshes.filter(func(one): return one.visible).map(func(one): return one.mesh)


func settled(wardrobe: Wardrobe) -> void:
	while wardrobe.is_dressing:
		await process_frame


func work() -> Dictionary:
	var state := GLTFState.new()
	var document := GLTFDocument.new()
	document.append_from_file("res://wardrobe.glb", state)
	var imported := document.generate_scene(state)
	scene.pack(imported)
	imported.free()
	var found := {}
	var one := spawn(true)
	found.hiddenAtFirst = shown(one).is_empty()
	await settled(one)
	found.start = one.worn
	found.slider = body(one).get("blend_shapes/Heavier")
	var other := spawn()
	found.shared = shown(one) == shown(other)
	found.lods = RenderingServer.mesh_get_surface(body(one).mesh.get_rid(), 0).get("lods", []).size()

	var before := shown(one)
	one.wear_async(["Sweater"])
	one.wear_async(["Trousers", "Bob"])
	found.keptOld = shown(one) == before
	await settled(one)
	found.lastWins = one.worn
	one.wear_async(["Sweater", "Trousers"])
	await process_frame
	one.wear(["Skirt", "Bob on Body"])
	for frame in 10:
		await process_frame
	found.plainCallWins = one.worn

	found.added = one.add_garment(job.hat)
	one.add_garment(job.stranger)
	found.refusal = one.error
	await other.equip_async("Hat")
	other.equip("Loose")
	other.equip("Skirt")
	other.unequip("Sweater")
	found.equipped = other.worn
	var hat: MeshInstance3D = other.meshes_of("Hat")[0]
	var skeleton: Skeleton3D = hat.get_node(hat.skeleton)
	found.newBoneParent = skeleton.get_bone_name(skeleton.get_bone_parent(skeleton.find_bone("Feather")))
	found.bindError = range(hat.skin.get_bind_count()).map(func(bind):
		var rest := skeleton.get_bone_global_rest(skeleton.find_bone(hat.skin.get_bind_name(bind)))
		return (rest * hat.skin.get_bind_pose(bind) * Vector3.ONE).distance_to(Vector3.ONE)).max()
	other.set_slider("Heavier", 0.25)
	found.sliders = [body(other), other.meshes_of("Skirt")[0], other.meshes_of("Sweater")[0]].map(func(mesh): return mesh.get("blend_shapes/Heavier"))

	before = shown(other)
	other.set_hair_offset("Loose", 0.01)
	found.movedByHair = shown(other).filter(func(mesh): return mesh not in before).size()
	before = shown(other)
	other.refit()
	found.againIsFree = shown(other) == before
	var copy := other.model.duplicate()
	root.add_child(copy)
	var clone: Wardrobe = copy.get_node("Wardrobe")
	found.cloneIsAlike = clone.model == copy and shown(clone) == before
	other.wear_async(["Sweater", "Hat"])
	other.model.free()
	var thread := Thread.new()
	thread.start(clone.wear.bind(["Trousers", "Hat"]))
	assert(thread.wait_to_finish())
	await clone.changed
	found.clone = [clone.worn, shown(clone).size()]

	var counts := []
	for change in 1200:
		clone.wear(["Bob", "Hat"] if change % 2 else ["Bob"])
		if change % 20 == 0:
			clone.set_hair_offset("Bob", change * 1e-5)
			var passer := copy.duplicate()
			root.add_child(passer)
			passer.get_node("Wardrobe").wear_async(["Skirt"])
			passer.free()
		if change % 400 == 399:
			for frame in 3:
				await process_frame
			counts.append(Performance.get_monitor(Performance.OBJECT_COUNT))
	found.leaked = counts[2] - counts[0]
	return found
