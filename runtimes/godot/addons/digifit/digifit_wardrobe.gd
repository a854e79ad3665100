# SPDX-License-Identifier: MIT
class_name DigiFitWardrobe
extends Node
## Changes a character's clothes. Make it a child of the package's model, and give it the manifest.
##
## The fit is computed once per outfit, for all characters; skinning and blend shapes then run as usual.
## A method that returns false has changed no mesh, and [member error] says why.

signal changed
signal failed(message: String)

const Heels := preload("heels.gd")
const Helpers := preload("helpers.gd")
const Item := preload("item.gd")
const Library := preload("library.gd")
const Model := preload("model.gd")
const Package := preload("package.gd")

## The package's wardrobe.json.
@export var manifest: JSON
## The package's model, if that is not this node's parent.
@export var model: Node
## A saved outfit to start in. Empty: the package's first.
@export var outfit := ""
## Put the first outfit on in the background. The character is hidden until then.
@export var start_async := false

## classic, gap, margin, shrink and clip. Call [method refit] after changing them.
@export_storage var settings := {}
## Names. Those that are on are innermost first.
@export_storage var worn := []
var garments: Array:
	get: return _library.items.keys() if _library else []
## The outfits that were saved in Blender, each with its garments.
var outfits: Dictionary:
	get: return _library.outfits.duplicate(true) if _library else {}
## The names of the body's blend shapes.
var sliders: Array:
	get: return _model.sliders() if _library else []
## Whether a change is being made in the background.
var is_dressing: bool:
	get: return _pending != null
var error := ""

# A duplicate starts from what is stored.
@export_storage var _path := ""
@export_storage var _offsets := {}
@export_storage var _is_dressed := false
var _library: Library
var _model: Model
var _shown: Library.Job # which keeps its meshes in the cache
var _pending: Library.Job
var _awaited := []


func _ready() -> void:
	if _library == null and (manifest or _path):
		open(manifest.resource_path if manifest else _path, model if model else get_parent())
	set_process(_model != null and _model.has_followers())


func _process(_delta: float) -> void:
	_model.follow_body()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_replace_pending(null)
		for job: Library.Job in _awaited.duplicate(): # Godot never frees what a freed node was awaiting
			job.done.emit()


## For a package that is not in the scene, such as one that was downloaded. Call it once.
func open(manifest_path: String, model_root: Node) -> bool:
	if _library:
		return _fail("a package is open already")
	var own := Model.new(model_root)
	var library: Library = Library.find(manifest_path, own.mesh_of)
	if library == null:
		library = Library.new()
		var refusal := library.open(manifest_path, own.mesh_of)
		if refusal:
			return _fail(refusal)
	_library = library
	_model = own
	_path = manifest_path
	model = model_root
	var first: Dictionary = library.package.manifest.settings
	settings = settings.merged({"classic": first.method == "CLASSIC", "gap": first.gap, "margin": first.margin, "shrink": true, "clip": true})
	own.start(library.body, library.package.manifest.sliders)
	if _start():
		return true
	_library = null
	return false


func _start() -> bool:
	if outfit and not _is_dressed and not _has_outfit(outfit):
		return false
	var names: Array = worn.filter(_library.item_of) if _is_dressed else _library.outfits[outfit] if outfit else _library.start
	if not start_async:
		return wear(names)
	if not _is_dressed:
		_model.hide_all()
	wear_async(names)
	return true


## Add a garment from its own file, for all the characters of this package. Returns its name, or "" on an error.
func add_garment(path: String) -> String:
	var file := Package.new()
	if not _is_open() or not (file.open_garment(path, _library.package) or _fail(file.error)):
		return ""
	var refusal := _library.add(file)
	return file.manifest.garments[0].name if not refusal or _fail(refusal) else ""


## Load these garments' data now, rather than when they are first worn.
func preload_garments(names: Array) -> bool:
	var job := _job(names)
	if job == null:
		return false
	job.only_reads = true
	job.offsets = {}
	_library.run_now(job)
	return not job.error or _fail(job.error)


## Put on these garments, innermost first, and hide the others.
func wear(names: Array) -> bool:
	if not Thread.is_main_thread(): # only the main thread may change the scene
		wear_async.call_deferred(names.duplicate())
		return _library != null and names.all(_library.item_of)
	var job := _job(names)
	if job == null:
		return false
	_replace_pending(null)
	_library.run_now(job)
	return _show(job)


## The same without a stall: the old clothes stay until the new ones are ready. If awaited, it gives false after an
## error, and also when a later change has taken its place.
func wear_async(names: Array) -> bool:
	var job := _job(names)
	if job == null:
		return false
	_replace_pending(job)
	_library.run_later(job)
	_awaited.append(job)
	await job.done
	_awaited.erase(job)
	if job != _pending:
		return false
	_pending = null
	return _show(job)


## Put on an outfit that was saved in Blender.
func wear_outfit(saved: String) -> bool:
	return _has_outfit(saved) and wear(_library.outfits[saved])


## Put one garment on in its place in the order, and take off any that it replaces.
func equip(garment: String) -> bool:
	return _has(garment) and wear(_with(garment))


func equip_async(garment: String) -> bool:
	return _has(garment) and await wear_async(_with(garment))


func unequip(garment: String) -> bool:
	return _has(garment) and wear(_without(garment))


func unequip_async(garment: String) -> bool:
	return _has(garment) and await wear_async(_without(garment))


func refit() -> bool:
	return wear(_wanted())


## Set the blend shape of this name on every mesh, worn or not.
func set_slider(slider: String, value: float) -> bool:
	return _is_open() and (_model.set_slider(slider, value) or _fail('there is no slider "%s"' % slider))


func get_slider(slider: String) -> float:
	return _model.get_slider(slider) if _is_open() else 0.0


## Move one hair up (positive) or down, before skinning.
func set_hair_offset(hair: String, metres: float) -> bool:
	return _has(hair) and _raise({_library.item_of(hair).entry.name: metres})


## Put all hair on a hairline of this mean height, in the model's metres.
func set_hairline(height: float) -> bool:
	var offsets := {}
	for item: Item in _library.items.values() if _library else []:
		if item.entry.get("hair") and item.entry.hair.hairline:
			offsets[item.entry.name] = height - item.entry.hair.hairline[1]
	return _raise(offsets)


func get_hair_offset(hair: String) -> float:
	return _offsets.get(_library.item_of(hair).entry.name, 0.0) if _has(hair) else 0.0


func category_of(garment: String) -> String:
	return _library.item_of(garment).entry.category if _has(garment) else ""


## A small picture, or null if the package has none.
func picture_of(garment: String) -> Texture2D:
	var item := _library.item_of(garment) if _has(garment) else null
	return item.listing.load_picture(item.entry.picture) if item and item.entry.has("picture") else null


## A garment's nodes, to give them materials. One from its own file has none until it is first worn.
func meshes_of(garment: String) -> Array:
	return _model.nodes_of(_library.item_of(garment)) if _has(garment) else []


func _raise(offsets: Dictionary) -> bool:
	_offsets = _offsets.merged(offsets, true)
	if _pending == null:
		return refit()
	wear_async(_wanted())
	return true


## What is on, or is about to be.
func _wanted() -> Array:
	return _pending.items.slice(1).map(func(item): return item.entry.name) if _pending else worn


func _without(garment: String) -> Array:
	return _wanted().filter(func(other): return other != _library.item_of(garment).entry.name)


func _with(garment: String) -> Array:
	var entry := _library.item_of(garment).entry
	if entry.name in _wanted():
		return _wanted()
	var order := garments
	var names := _wanted().filter(func(other): return not entry.exclusive or category_of(other) != entry.category)
	var place := names.find_custom(func(other): return order.find(other) > order.find(entry.name))
	names.insert(place if place >= 0 else names.size(), entry.name)
	return names


func _job(names: Array) -> Library.Job:
	if not _is_open() or not names.all(_has):
		return null
	var job := Library.Job.new()
	job.items = [_library.body]
	job.settings = settings.duplicate()
	for item: Item in names.map(_library.item_of):
		if item not in job.items:
			job.items.append(item)
		if _offsets.get(item.entry.name):
			job.offsets[item] = _offsets[item.entry.name]
	return job


func _replace_pending(job: Library.Job) -> void:
	if _pending:
		_pending.is_wanted = false
	_pending = job


func _show(job: Library.Job) -> bool:
	if job.error:
		return _fail(job.error)
	if not _is_dressed:
		_model.show_all()
	for item: Item in job.items:
		_model.put_on(item, job.raised.get(item, job.outfit).of[item])
	for item: Item in _library.items.values():
		if item not in job.items:
			_model.take_off(item)
	if is_instance_valid(_model.skeleton) and (_shown == null or _shown.items != job.items):
		var entries := job.items.slice(1).map(func(item): return item.entry)
		Helpers.of(_model.skeleton).dress(entries)
		Heels.dress(_model.skeleton, model, entries)
	set_process(_model.has_followers())
	worn = job.items.slice(1).map(func(item): return item.entry.name)
	_shown = job
	_is_dressed = true
	error = ""
	changed.emit()
	return true


func _is_open() -> bool:
	return _library != null or _fail("no package is open")


func _has(garment: String) -> bool:
	return _is_open() and (_library.item_of(garment) != null or _fail('there is no garment "%s"' % garment))


func _has_outfit(saved: String) -> bool:
	return _is_open() and (_library.outfits.has(saved) or _fail('there is no outfit "%s"' % saved))


func _fail(message: String) -> bool:
	error = "DigiFit: " + message
	push_error(error)
	failed.emit(error)
	return false
