# Answers the milliseconds for each change to the first outfit, from the second.
extends "job.gd"


func work() -> Array:
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file("res://wardrobe.glb", state)
	var model := document.generate_scene(state)
	var wardrobe: Node = load("res://addons/digifit/digifit_wardrobe.gd").new()
	model.add_child(wardrobe)
	root.add_child(model)
	assert(wardrobe.open("res://wardrobe.json", model) and wardrobe.preload_garments(job.outfits[0]))
	var times := []
	for run in job.runs:
		wardrobe.settings.gap += 1e-7 # or the outfit would come from the cache
		wardrobe.wear(job.outfits[1])
		var start := Time.get_ticks_usec()
		wardrobe.wear(job.outfits[0])
		times.append((Time.get_ticks_usec() - start) / 1e3)
	return times
