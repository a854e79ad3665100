# One imported mesh: finds the package's points in it, and makes a new mesh for each outfit.
# The imported mesh is never changed. SPDX-License-Identifier: MIT
extends RefCounted

const Cut := preload("cut.gd")
const Fit := preload("fit.gd")
const TOLERANCE := 2e-4 # of a mesh's diagonal, which allows for 14-bit positions
const CELL := 8 # tolerances
const KEPT_FLAGS := Mesh.ARRAY_FLAG_USE_8_BONE_WEIGHTS | 0xfff << Mesh.ARRAY_FORMAT_CUSTOM_BASE
const WHOLE := &"digifit_whole" # on a fitted mesh: the imported one
const LOD_ANGLE := 60.0 # as Godot's importer merges normals

var whole: ArrayMesh
var entry: Dictionary
var way: Basis # from the package's axes to the mesh's
var _has_lods: bool
var _scale: float
var _surfaces := [] # of {arrays, shapes, lods, points}


func _init(mesh: ArrayMesh, described: Dictionary, has_lods: bool) -> void:
	whole = mesh
	entry = described
	_has_lods = has_lods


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
	for surface in whole.get_surface_count():
		var arrays := whole.surface_get_arrays(surface)
		if arrays[Mesh.ARRAY_INDEX] == null:
			arrays[Mesh.ARRAY_INDEX] = PackedInt32Array(range(arrays[Mesh.ARRAY_VERTEX].size()))
		_surfaces.append({"arrays": arrays, "shapes": whole.surface_get_blend_shape_arrays(surface), "lods": _imported_lods(surface)})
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


func reshaped(fitted: Fit.Fitted) -> ArrayMesh:
	var turn := Transform3D(way * _scale, Vector3.ZERO)
	var offsets := turn * fitted.offsets
	if _has_lods and not fitted.morphs and offsets.count(Vector3.ZERO) == offsets.size() and Array(fitted.clip).max() <= 0:
		return whole
	var mesh := ArrayMesh.new()
	mesh.blend_shape_mode = whole.blend_shape_mode
	mesh.set_meta(WHOLE, whole)
	for shape in whole.get_blend_shape_count():
		mesh.add_blend_shape(whole.get_blend_shape_name(shape))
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
		var moved := points if whole.blend_shape_mode == Mesh.BLEND_SHAPE_MODE_NORMALIZED else PackedInt32Array()
		var shapes: Array[Array] = []
		for shape in surface.shapes.size():
			var own: Array = surface.shapes[shape]
			var more: Variant = fitted.morphs.get(str(whole.get_blend_shape_name(shape)))
			shapes.append(_extended(_moved(_moved(own, points, turn * more) if more else own, moved, offsets), cut))
		var flags := whole.surface_get_format(number) & KEPT_FLAGS
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, shapes, _lods(arrays, surface.lods), flags)
		mesh.surface_set_material(number, whole.surface_get_material(number))
		mesh.surface_set_name(number, whole.surface_get_name(number))
	return mesh


## Indices, by the size of their error.
func _imported_lods(surface: int) -> Dictionary:
	var stored := RenderingServer.mesh_get_surface(whole.get_rid(), surface)
	var lods := {}
	for lod: Dictionary in stored.get("lods", []):
		var bytes: PackedByteArray = lod.index_data
		var is_short: bool = stored.vertex_count <= 1 << 16
		lods[lod.edge_length] = PackedInt32Array(range(0, bytes.size(), 2).map(func(at): return bytes.decode_u16(at))) if is_short else bytes.to_int32_array()
	return lods


## Godot's simplifier keeps every vertex along a cut. So the coarsest levels are the imported ones, which are not cut.
static func _lods(arrays: Array, imported: Dictionary) -> Dictionary:
	var simplifier := ImporterMesh.new()
	simplifier.add_surface(Mesh.PRIMITIVE_TRIANGLES, arrays)
	simplifier.generate_lods(LOD_ANGLE, 0, [])
	var lods := {}
	var fewest: int = arrays[Mesh.ARRAY_INDEX].size()
	for level in simplifier.get_surface_lod_count(0):
		lods[simplifier.get_surface_lod_size(0, level)] = simplifier.get_surface_lod_indices(0, level)
		fewest = simplifier.get_surface_lod_indices(0, level).size()
	for size: float in imported:
		if imported[size].size() < fewest:
			for coarser: float in lods.keys().filter(func(other): return other >= size and not imported.has(other)):
				lods.erase(coarser)
			lods[size] = imported[size]
	return lods


static func _moved(own: Array, points: PackedInt32Array, offsets: PackedVector3Array) -> Array:
	var arrays := own.duplicate()
	var vertices: PackedVector3Array = own[Mesh.ARRAY_VERTEX].duplicate()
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
