# The body or a garment, as all the characters of a package share it. SPDX-License-Identifier: MIT
extends RefCounted

const Layer := preload("layer.gd")
const Package := preload("package.gd")
const Part := preload("part.gd")
const Template := preload("template.gd")

var entry: Dictionary
var layer := Layer.new()
var parts := []
var count := 0 # of its vertices, once it is loaded
## The package that lists it, and the one that has its mesh and data: the same, or its own file.
var listing: Package
var source: Package
var template: Template # its own file's model


func _init(described: Dictionary, package: Package) -> void:
	entry = described
	listing = package
	source = null if entry.has("file") else package
	if entry.has("covers"):
		layer.role = Layer.Role.GARMENT if entry.covers else Layer.Role.HAIR
		for key: String in ["rigid", "gap", "firmness"]:
			layer.set(key, entry.get(key, 0.0))
		layer.rising_keys = entry.risingKeys


## Whether its meshes come from a file of its own.
func is_separate() -> bool:
	return entry.has("file") or listing.manifest.format == Package.GARMENT


## The names of its meshes, and of those that come and go with it.
func nodes() -> Array:
	return entry.meshes.map(func(mesh): return mesh.node) + entry.get("attached", [])


## mesh_of gives a node's imported mesh, or null. This and the next methods return an error, or "".
func find_parts(mesh_of: Callable, model: String) -> String:
	for mesh: Dictionary in entry.meshes:
		if mesh_of.call(mesh.node) == null:
			return '%s does not match its package: it has no mesh "%s"' % [model, mesh.node]
	parts = entry.meshes.map(func(mesh): return Part.new(mesh_of.call(mesh.node), mesh, not is_separate()))
	return ""


## Read what it still lacks for this method.
func read(classic: bool, ways: Array) -> String:
	var error := _read_model() if is_separate() and parts.is_empty() else ""
	if not error and count == 0:
		error = _read_points(ways)
	for key: String in [] if error else ["mask", "normalMap" if classic else "drape"]:
		if entry.get(key) and layer.get(key.to_snake_case()) == null:
			var map := source.load_map(str(entry[key]))
			if map == null:
				return source.error
			layer.set(key.to_snake_case(), map)
	return error


func _read_model() -> String:
	if source == null:
		var own := Package.new()
		if not own.open_garment(listing.beside(entry.file), listing):
			return own.error
		source = own
	var bytes := source.read(source.manifest.model)
	if bytes.is_empty():
		return source.error
	template = Template.new()
	if not template.open(bytes, source.manifest.model):
		return "%s is damaged" % source.manifest.model
	return find_parts(template.mesh_of, source.manifest.model)


func _read_points(ways: Array) -> String:
	var columns := source.load_columns(entry)
	if columns.is_empty():
		return source.error
	if not columns.has("position") or (columns.has("uv") and not columns.has_all(Layer.COLUMNS)):
		return "%s is damaged: it lacks a column" % entry.points
	for part: Part in parts:
		if not part.find_points(columns.position, ways):
			return '%s does not match its package: "%s" has other vertices' % [source.manifest.model, part.entry.node]
	if columns.has("uv"):
		layer.set_columns(columns)
	layer.slides = columns.get("slides", [])
	count = columns.position.size() / 3
	return ""
