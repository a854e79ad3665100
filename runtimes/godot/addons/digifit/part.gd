# One MeshInstance3D of the model: finds the package's points in it, and gives it a new mesh for each outfit.
# The imported mesh is never changed. SPDX-License-Identifier: MIT
extends RefCounted

const Cut := preload("cut.gd")
const Fit := preload("fit.gd")
const TOLERANCE := 2e-4 # of a mesh's diagonal, which allows for 14-bit positions
const CELL := 8 # tolerances
const KEPT_FLAGS := Mesh.ARRAY_FLAG_USE_8_BONE_WEIGHTS | 0xfff << Mesh.ARRAY_FORMAT_CUSTOM_BASE

var instance: MeshInstance3D
var entry: Dictionary
var way: Basis # from the package's axes to the mesh's
var _whole: ArrayMesh
var _scale: float
var _surfaces := [] # of {arrays, shapes, points}


func _init(found: MeshInstance3D, described: Dictionary) -> void:
	instance = found
	entry = described
	_whole = found.mesh


## The 48 ways to swap and flip axes, those that keep the handedness first: a body is its own mirror image.
static func all_ways() -> Array:
	var ways := []
	for order: String in ["012", "021", "120", "102", "201", "210"]:
		var swap := Basis(Basis()[int(order[0])], Basis()[int(order[1])], Basis()[int(order[2])])
		for bits in 8:
			ways.append(swap.scaled(Vector3(1 - 2 * (bits & 1), 1 - (bits & 2), 1 - (bits & 4) * 0.5)))
	return ways.filter(func(one): return one.determinant() > 0) + ways.filter(func(one): return one.determinant() < 0)


## Whether one of the ways puts every vertex on one of the package's points.
func find_points(position: PackedFloat32Array, ways: Array) -> bool:
	var low := Vector3.INF
	var high := -Vector3.INF
	_surfaces.clear()
	for surface in _whole.get_surface_count():
		var arrays := _whole.surface_get_arrays(surface)
		if arrays[Mesh.ARRAY_INDEX] == null:
			arrays[Mesh.ARRAY_INDEX] = PackedInt32Array(range(arrays[Mesh.ARRAY_VERTEX].size()))
		_surfaces.append({"arrays": arrays, "shapes": _whole.surface_get_blend_shape_arrays(surface)})
		for vertex: Vector3 in arrays[Mesh.ARRAY_VERTEX]:
			low = low.min(vertex)
			high = high.max(vertex)
	var own_low := Vector3(entry.low[0], entry.low[1], entry.low[2])
	var own_high := Vector3(entry.high[0], entry.high[1], entry.high[2])
	var tolerance := TOLERANCE * own_low.distance_to(own_high)
	_scale = low.distance_to(high) / own_low.distance_to(own_high)
	if not (_scale > 0 and _scale < INF) or 3 * (entry.first + entry.count) > position.size():
		return false
	var cells := {}
	for i in range(entry.first, entry.first + entry.count):
		var point := Vector3(position[3 * i], position[3 * i + 1], position[3 * i + 2])
		cells.get_or_add(Vector3i((point / (CELL * tolerance)).floor()), []).append(i)
	for candidate: Basis in ways:
		var back := Transform3D(candidate.transposed() / _scale, (own_low + own_high) / 2).translated_local(-(low + high) / 2)
		if _surfaces.all(func(surface): return _find(surface, back * surface.arrays[Mesh.ARRAY_VERTEX], position, cells, tolerance)):
			way = candidate
			return true
	return false


static func _find(surface: Dictionary, places: PackedVector3Array, position: PackedFloat32Array, cells: Dictionary, tolerance: float) -> bool:
	var points := PackedInt32Array()
	var reach := Vector3.ONE * tolerance
	for place in places:
		var from := Vector3i(((place - reach) / (CELL * tolerance)).floor())
		var to := Vector3i(((place + reach) / (CELL * tolerance)).floor())
		var best := -1
		var least := tolerance
		for x in range(from.x, to.x + 1):
			for y in range(from.y, to.y + 1):
				for z in range(from.z, to.z + 1):
					for i: int in cells.get(Vector3i(x, y, z), []):
						var distance := place.distance_to(Vector3(position[3 * i], position[3 * i + 1], position[3 * i + 2]))
						if distance < least:
							best = i
							least = distance
		if best < 0:
			return false
		points.append(best)
	surface.points = points
	return true


func reshape(fitted: Fit.Fitted) -> void:
	var turn := Transform3D(way * _scale, Vector3.ZERO)
	var offsets := turn * fitted.offsets
	if not fitted.morphs and offsets.count(Vector3.ZERO) == offsets.size() and Array(fitted.clip).max() <= 0:
		return restore() # which keeps its levels of detail
	var mesh := ArrayMesh.new()
	mesh.blend_shape_mode = _whole.blend_shape_mode
	for shape in _whole.get_blend_shape_count():
		mesh.add_blend_shape(_whole.get_blend_shape_name(shape))
	for number in _surfaces.size():
		var surface: Dictionary = _surfaces[number]
		var points: PackedInt32Array = surface.points
		var clip := PackedFloat32Array()
		for point in points:
			clip.append(fitted.clip[point])
		var cut := Cut.new(clip)
		var indices := cut.triangles(surface.arrays[Mesh.ARRAY_INDEX])
		var arrays := _extended(_moved(surface.arrays, points, offsets), cut)
		# A surface that is wholly hidden stays, so that material overrides keep their places.
		arrays[Mesh.ARRAY_INDEX] = indices if indices else PackedInt32Array([0, 0, 0])
		# Blend shapes hold positions, which must move too, unless they are relative.
		var moved := points if mesh.blend_shape_mode == Mesh.BLEND_SHAPE_MODE_NORMALIZED else PackedInt32Array()
		var shapes: Array[Array] = []
		for shape in surface.shapes.size():
			var whole: Array = surface.shapes[shape]
			var more: Variant = fitted.morphs.get(str(_whole.get_blend_shape_name(shape)))
			shapes.append(_extended(_moved(_moved(whole, points, turn * more) if more else whole, moved, offsets), cut))
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, shapes, {}, _whole.surface_get_format(number) & KEPT_FLAGS)
		mesh.surface_set_material(number, _whole.surface_get_material(number))
		mesh.surface_set_name(number, _whole.surface_get_name(number))
	_use(mesh)


static func _moved(whole: Array, points: PackedInt32Array, offsets: PackedVector3Array) -> Array:
	var arrays := whole.duplicate()
	var vertices: PackedVector3Array = whole[Mesh.ARRAY_VERTEX].duplicate()
	for i in points.size():
		vertices[i] += offsets[points[i]]
	arrays[Mesh.ARRAY_VERTEX] = vertices
	return arrays


static func _extended(arrays: Array, cut: Cut) -> Array:
	for kind in Mesh.ARRAY_BONES:
		if arrays[kind] != null:
			arrays[kind] = cut.extend(arrays[kind])
	if arrays[Mesh.ARRAY_BONES] != null:
		var skin := cut.skin(arrays[Mesh.ARRAY_BONES], arrays[Mesh.ARRAY_WEIGHTS])
		arrays[Mesh.ARRAY_BONES] = skin[0]
		arrays[Mesh.ARRAY_WEIGHTS] = skin[1]
	return arrays


func restore() -> void:
	_use(_whole)


func _use(mesh: ArrayMesh) -> void:
	if not is_instance_valid(instance):
		return
	var values := range(_whole.get_blend_shape_count()).map(instance.get_blend_shape_value)
	instance.mesh = mesh
	for shape in values.size():
		instance.set_blend_shape_value(shape, values[shape])
