# Answers what a crowd costs, against the same crowd of plain meshes. Triangles are counted only with a window.
extends "job.gd"


func spawn(outfit: Array, number: int, fitted: bool) -> Node:
	var model: Node3D = load("res://wardrobe.glb").instantiate()
	model.position.x = number - 15
	if fitted:
		model.add_child(DigiFitWardrobe.new())
		model.get_child(-1).manifest = load("res://wardrobe.json")
	root.add_child(model)
	if fitted:
		model.get_child(-1).wear(outfit)
	for mesh: MeshInstance3D in [] if fitted else model.find_children("*", "MeshInstance3D"):
		mesh.visible = mesh.name == "Body" or mesh.name in outfit
	return model


func crowd(fitted: bool) -> Dictionary:
	var memory := OS.get_static_memory_usage()
	var start := Time.get_ticks_usec()
	var models := range(job.outfits.size()).map(func(number): return spawn(job.outfits[number], number, fitted))
	var found := {"ms": (Time.get_ticks_usec() - start) / 1e3, "megabytes": (OS.get_static_memory_usage() - memory) / 1e6 / models.size()}
	for frame in 3:
		await process_frame
	found.triangles = root.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME)
	for model: Node in models:
		model.free()
	return found


## The main thread's CPU time in milliseconds, which Linux brings up to date at a sleep.
func busy() -> float:
	OS.delay_msec(8)
	return FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line().get_slice(" ", 0).to_int() / 1e6


## The busiest frame during each change in the background. The first ones also read their data.
func stalls() -> Array:
	var wardrobe: DigiFitWardrobe = spawn([], 0, true).get_child(-1)
	var longest := []
	for outfit: Array in job.outfits.slice(0, 10):
		longest.append(0.0)
		var then := busy()
		wardrobe.wear_async(outfit)
		while wardrobe.is_dressing:
			await process_frame
			var now := busy()
			longest[-1] = maxf(longest[-1], now - then)
			then = now
	wardrobe.model.free()
	return longest


func work() -> Dictionary:
	OS.low_processor_usage_mode_sleep_usec = 0
	var camera := Camera3D.new()
	camera.position = Vector3(0, 1, 40)
	root.add_child(camera)
	var kept := load("res://wardrobe.glb")
	var found := {"stalls": await stalls() if DisplayServer.get_name() == "headless" else []}
	found.plain = await crowd(false)
	found.fitted = await crowd(true)
	return found if kept else {}
