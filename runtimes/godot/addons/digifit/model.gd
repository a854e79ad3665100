# One character's nodes. What it marks them with survives duplicate(). SPDX-License-Identifier: MIT
extends RefCounted

const Item := preload("item.gd")
const Package := preload("package.gd")
const Part := preload("part.gd")
const ADDED := &"digifit_added" # on a node from a garment's own file: the garment's name and the node's
const STARTED := &"digifit_started" # on a node whose blend shapes have had the artist's values
const WAITING := &"digifit_waiting" # on a node that is hidden until the first outfit is on

var skeleton: Skeleton3D
var _root: Node
var _body: MeshInstance3D
var _instances := {}
var _followers := {} # by added node: pairs of its blend shape and the body's


func _init(root: Node) -> void:
	_root = root
	for instance: MeshInstance3D in root.find_children("*", "MeshInstance3D", true, false):
		if instance.mesh is ArrayMesh:
			_instances.get_or_add(instance.get_meta(ADDED, Package.name_key(instance.name)), instance)


## The imported mesh, even if a wardrobe has replaced it. Null if there is no such node.
func mesh_of(node: String) -> ArrayMesh:
	var instance: MeshInstance3D = _instances.get(Package.name_key(node))
	return instance.mesh.get_meta(Part.WHOLE, instance.mesh) if instance else null


func start(body: Item, sliders: Dictionary) -> void:
	_body = nodes_of(body)[0]
	skeleton = _body.get_node_or_null(_body.skeleton) as Skeleton3D
	for node: String in sliders:
		_start_sliders(_instances.get(Package.name_key(node)), sliders[node])


## Godot drops the values in a model file. Those that were set in its editor stay.
static func _start_sliders(instance: MeshInstance3D, values: Dictionary) -> void:
	if instance == null or instance.has_meta(STARTED):
		return
	instance.set_meta(STARTED, true)
	for slider: String in values:
		var shape := instance.find_blend_shape_by_name(slider)
		if shape >= 0 and instance.get_blend_shape_value(shape) == 0:
			instance.set_blend_shape_value(shape, values[slider])


static func _key(item: Item, node: String) -> Variant:
	return [item.entry.name, node] if item.is_separate() else Package.name_key(node)


func _all() -> Array:
	return _instances.values().filter(func(instance): return is_instance_valid(instance))


func nodes_of(item: Item) -> Array:
	return item.nodes().map(func(node): return _instances.get(_key(item, node))).filter(func(one): return is_instance_valid(one))


func put_on(item: Item, meshes: Array) -> void:
	if item.is_separate():
		_add(item)
	for number in meshes.size():
		_use(_instances[_key(item, item.parts[number].entry.node)], meshes[number])
	for instance: MeshInstance3D in nodes_of(item) if item.entry.has("covers") else []:
		instance.visible = true


## It gets its imported meshes back, so that the cache can let go of the fitted ones.
func take_off(item: Item) -> void:
	for instance: MeshInstance3D in nodes_of(item):
		instance.visible = false
		if instance.mesh:
			_use(instance, instance.mesh.get_meta(Part.WHOLE, instance.mesh))


func _add(item: Item) -> void:
	if skeleton:
		item.template.add_bones(skeleton)
	for node: String in item.nodes().filter(func(one): return item.template.mesh_of(one) != null):
		if not is_instance_valid(_instances.get(_key(item, node))):
			var added := item.template.add_node(node, _root, skeleton, _body)
			added.set_meta(ADDED, _key(item, node))
			_start_sliders(added, item.source.manifest.sliders.get(node, {}))
			_instances[_key(item, node)] = added
		var instance: MeshInstance3D = _instances[_key(item, node)]
		var shared := _shapes(instance).filter(func(slider): return _body.find_blend_shape_by_name(slider) >= 0)
		if shared:
			_followers[instance] = shared.map(func(slider):
				return Vector2i(instance.find_blend_shape_by_name(slider), _body.find_blend_shape_by_name(slider)))
	follow_body()


func has_followers() -> bool:
	return not _followers.is_empty()


## The model's animations know nothing of an added garment's blend shapes.
func follow_body() -> void:
	for instance: Variant in _followers:
		for pair: Vector2i in _followers[instance] if is_instance_valid(instance) and is_instance_valid(_body) else []:
			if instance.get_blend_shape_value(pair.x) != _body.get_blend_shape_value(pair.y):
				instance.set_blend_shape_value(pair.x, _body.get_blend_shape_value(pair.y))


static func _use(instance: Variant, mesh: Mesh) -> void:
	if not is_instance_valid(instance) or instance.mesh == mesh:
		return
	var values := range(instance.get_blend_shape_count()).map(instance.get_blend_shape_value)
	instance.mesh = mesh
	for shape in values.size():
		instance.set_blend_shape_value(shape, values[shape])


func hide_all() -> void:
	for instance: MeshInstance3D in _all().filter(func(one): return one.visible):
		instance.set_meta(WAITING, true)
		instance.visible = false


func show_all() -> void:
	for instance: MeshInstance3D in _all().filter(func(one): return one.has_meta(WAITING)):
		instance.remove_meta(WAITING)
		instance.visible = true


static func _shapes(instance: MeshInstance3D) -> Array:
	return range(instance.get_blend_shape_count()).map(func(shape): return str(instance.mesh.get_blend_shape_name(shape)))


func sliders() -> Array:
	return _shapes(_body)


func _having(slider: String) -> Array:
	return _all().filter(func(instance): return instance.find_blend_shape_by_name(slider) >= 0)


## Whether any mesh has it.
func set_slider(slider: String, value: float) -> bool:
	var found := _having(slider)
	for instance: MeshInstance3D in found:
		instance.set_blend_shape_value(instance.find_blend_shape_by_name(slider), value)
	return not found.is_empty()


func get_slider(slider: String) -> float:
	var found := [_body] if slider in sliders() else _having(slider)
	return found[0].get_blend_shape_value(found[0].find_blend_shape_by_name(slider)) if found else 0.0
