# SPDX-License-Identifier: MIT
class_name DigiFitWardrobe
extends Node
## Changes a character's clothes. Make it a child of the package's model, and give it the manifest.
##
## The fit is computed once per change of outfit; skinning and blend shapes then run as usual.
## A method that returns false has changed no mesh, and [member error] says why.

signal changed
signal failed(message: String)

const Fit := preload("fit.gd")
const Layer := preload("layer.gd")
const Package := preload("package.gd")
const Part := preload("part.gd")

## The package's wardrobe.json.
@export var manifest: JSON
## The package's model, if that is not this node's parent.
@export var model: Node
## A saved outfit to start in. Empty: what was worn at the export.
@export var outfit := ""

## classic, gap, margin, shrink and clip. Call [method refit] after changing them.
var settings := {}
## Names. Those that are on are innermost first.
var garments := []
var worn := []
## The outfits that were saved in Blender, each with its garments.
var outfits := {}
var error := ""

var _package: Package
var _fit: Fit
var _ways := Part.all_ways()
var _body: Item
var _items := {}


class Item:
	var entry: Dictionary
	var layer := Layer.new()
	var parts := []
	var attached := [] # meshes that come and go with it
	var count := 0 # until it is loaded
	var offset := 0.0


func _ready() -> void:
	if manifest:
		open(manifest.resource_path, model if model else get_parent())


## For a package that is not in the scene, such as one that was downloaded. Call it once.
func open(manifest_path: String, model_root: Node) -> bool:
	if _package:
		return _fail("a package is open already")
	var package := Package.new()
	if not package.open(manifest_path):
		return _fail(package.error)
	_package = package
	if _read_manifest(package.manifest, model_root) and _load(_body):
		_ways.push_front(_body.parts[0].way) # for meshes that are symmetrical
		if wear_outfit(outfit) if outfit else wear(garments.filter(func(garment): return _items[garment].entry.worn)):
			return true
	_package = null
	garments = []
	outfits = {}
	return false


func _read_manifest(read: Dictionary, model_root: Node) -> bool:
	var instances := {}
	for instance: MeshInstance3D in model_root.find_children("*", "MeshInstance3D", true, false):
		if instance.mesh is ArrayMesh:
			instances.get_or_add(_name_key(instance.name), instance)
	var names := {}
	_items = {}
	for entry: Dictionary in [read.body] + read.garments:
		var item := Item.new()
		item.entry = entry
		for mesh: Dictionary in entry.meshes:
			if not instances.has(_name_key(mesh.node)):
				return _unlike('it has no mesh "%s"' % mesh.node)
			item.parts.append(Part.new(instances[_name_key(mesh.node)], mesh))
		if is_same(entry, read.body):
			_body = item
			continue
		item.layer.role = Layer.Role.GARMENT if entry.covers else Layer.Role.HAIR
		for key: String in ["rigid", "gap", "firmness"]:
			item.layer.set(key, entry.get(key, 0.0))
		item.attached = entry.get("attached", []).map(func(node): return instances.get(_name_key(node)))
		item.layer.rising_keys = entry.risingKeys
		_items[entry.name] = item
		names[entry.id] = entry.name
	garments = _items.keys()
	for saved: String in read.outfits:
		if read.outfits[saved] is not Array or not names.has_all(read.outfits[saved]):
			return _fail('the manifest is damaged: the outfit "%s" has an unknown garment' % saved)
		outfits[saved] = read.outfits[saved].map(func(id): return names[id])
	settings = {"classic": read.settings.method == "CLASSIC", "gap": read.settings.gap, "margin": read.settings.margin}
	settings.merge({"shrink": true, "clip": true})
	_fit = Fit.new(read.constants)
	return true


## What is left of a name after any importer: no case, spaces or ASCII punctuation.
static func _name_key(node_name: String) -> String:
	var key := ""
	for letter in node_name:
		if letter.unicode_at(0) > 127:
			key += letter
		elif letter.is_valid_int() or letter.to_lower() != letter.to_upper():
			key += letter.to_lower()
	return key


func _fail(message: String) -> bool:
	error = "DigiFit: " + message
	push_error(error)
	failed.emit(error)
	return false


func _unlike(cause: String) -> bool:
	return _fail("%s does not match its package: %s" % [_package.manifest.model, cause])


func _load(item: Item) -> bool:
	if item.count == 0:
		var columns := _package.load_columns(item.entry)
		if columns.is_empty():
			return _fail(_package.error)
		if not columns.has("position") or (columns.has("uv") and not columns.has_all(Layer.COLUMNS)):
			return _fail("%s is damaged: it lacks a column" % item.entry.points)
		for part: Part in item.parts:
			if not part.find_points(columns.position, _ways):
				return _unlike('"%s" has other vertices' % part.entry.node)
		if columns.has("uv"):
			item.layer.set_columns(columns)
		item.layer.slides = columns.get("slides", [])
		item.count = columns.position.size() / 3
	for key: String in ["mask", "normalMap" if settings.classic else "drape"]:
		if item.entry.get(key) and item.layer.get(key.to_snake_case()) == null:
			var map := _package.load_map(str(item.entry[key]))
			if map == null:
				return _fail(_package.error)
			item.layer.set(key.to_snake_case(), map)
	return true


## Load these garments' data now, rather than when they are first worn.
func preload_garments(names: Array) -> bool:
	if _package == null:
		return _fail("no package is open")
	for garment: String in names:
		if not _items.has(garment):
			return _fail('there is no garment "%s"' % garment)
		if not _load(_items[garment]):
			return false
	return true


## Put on these garments, innermost first, and hide the others.
func wear(names: Array) -> bool:
	if not preload_garments(names):
		return false
	var wanted := {}
	for garment: String in names:
		wanted[garment] = _items[garment]
	var items := [_body] + wanted.values()
	# Hair that is not in the wardrobe is only ever raised.
	var projected := items.map(func(item): return item.layer).filter(func(layer): return not layer.uv.is_empty())
	var fitted := _fit.solve(projected, settings)
	for item: Item in items:
		var place := projected.find(item.layer)
		var result: Fit.Fitted = fitted[place] if place >= 0 else Fit.Fitted.new(item.count)
		if item.offset:
			_fit.raise(item.layer, projected.slice(place + 1) if place >= 0 else [], settings, item.offset, result)
		for part: Part in item.parts:
			part.reshape(result)
	for garment: String in _items:
		for part: Part in _items[garment].parts:
			part.instance.visible = wanted.has(garment)
		for instance: Variant in _items[garment].attached:
			if is_instance_valid(instance):
				instance.visible = wanted.has(garment)
	worn = wanted.keys()
	error = ""
	changed.emit()
	return true


## Put on an outfit that was saved in Blender.
func wear_outfit(saved: String) -> bool:
	return wear(outfits[saved]) if outfits.has(saved) else _fail('there is no outfit "%s"' % saved)


func refit() -> bool:
	return wear(worn)


## Move one hair up (positive) or down, before skinning.
func set_hair_offset(hair: String, metres: float) -> bool:
	if not preload_garments([hair]):
		return false
	_items[hair].offset = metres
	return refit()


## Put all hair on a hairline of this mean height, in the model's metres.
func set_hairline(height: float) -> bool:
	for item: Item in _items.values():
		if item.entry.get("hair") and item.entry.hair.hairline:
			item.offset = height - item.entry.hair.hairline[1]
	return refit()
