# What all the characters of a package share: its data, their meshes, and the thread that makes those.
# The thread touches only the items, the fit and its own job. SPDX-License-Identifier: MIT
extends RefCounted

const Cache := preload("cache.gd")
const Fit := preload("fit.gd")
const Item := preload("item.gd")
const Layer := preload("layer.gd")
const Package := preload("package.gd")
const Part := preload("part.gd")
const FRAME_BUDGET := 2000 # microseconds for handing out finished meshes


## An outfit's meshes, or those of one hair at one offset.
class Meshes:
	var of := {} # by item, one for each part
	var fitted := {} # by item, for a hair offset to start from


class Job:
	var items: Array # the body, then the garments
	var settings: Dictionary
	var offsets := {} # by item
	var only_reads := false
	var outfit: Meshes
	var raised := {} # by item
	var error := ""
	var is_wanted := true
	signal done

	func key() -> Array:
		return [items, settings]

	func is_ready() -> bool:
		return outfit != null and raised.size() == offsets.size()


static var _open := {} # weak references, by manifest and model

var package := Package.new()
var body: Item
var items := {} # by name, innermost first
var outfits := {}
var start := []
var _fit: Fit
var _ways := Part.all_ways()
var _outfits := Cache.new()
var _raised := Cache.new() # apart, so that a hair slider drives no outfit out
var _queue := []
var _running: Job
var _task := -1
var _kept: RefCounted # itself, while it has work


## The one that these meshes' characters use already, or null. mesh_of gives a node's imported mesh.
static func find(path: String, mesh_of: Callable) -> RefCounted:
	var digest := FileAccess.get_md5(path) if FileAccess.file_exists(path) else ""
	for key: Array in _open.keys():
		var library: RefCounted = _open[key].get_ref()
		if library == null:
			_open.erase(key)
		elif key[0] == path and key[1] == digest and library._has_meshes(mesh_of):
			return library
	return null


func _has_meshes(mesh_of: Callable) -> bool:
	var own := ([body] + items.values()).filter(func(item): return not item.is_separate())
	return own.all(func(item): return item.parts.all(func(part): return part.whole == mesh_of.call(part.entry.node)))


## This and the other methods that return text return an error, or "".
func open(path: String, mesh_of: Callable) -> String:
	if not package.open(path):
		return package.error
	var manifest := package.manifest
	var names := {}
	body = Item.new(manifest.body, package)
	for entry: Dictionary in manifest.garments:
		items[entry.name] = Item.new(entry, package)
		names[entry.id] = entry.name
	for item: Item in [body] + items.values():
		var error := "" if item.is_separate() else item.find_parts(mesh_of, manifest.model)
		if error:
			return error
	for saved: String in manifest.outfits:
		if manifest.outfits[saved] is not Array or not names.has_all(manifest.outfits[saved]):
			return 'the manifest is damaged: the outfit "%s" has an unknown garment' % saved
		outfits[saved] = manifest.outfits[saved].map(func(id): return names[id])
	start = manifest.start.filter(func(id): return id in names).map(func(id): return names[id])
	_fit = Fit.new(manifest.constants)
	_open[[path, FileAccess.get_md5(path), get_instance_id()]] = weakref(self)
	return ""


## By its name, or by that of its object in Blender. Null if there is none.
func item_of(garment: String) -> Item:
	if items.has(garment):
		return items[garment]
	var found := items.values().filter(func(item): return garment in item.entry.get("objects", []))
	return found[0] if found else null


## It goes before the first garment that is worn further out.
func add(file: Package) -> String:
	var entry: Dictionary = file.manifest.garments[0]
	if items.has(entry.name):
		var known: Dictionary = items[entry.name].entry
		var is_same: bool = known.meshes.hash() == entry.meshes.hash() and known.columns == entry.columns
		return "" if is_same else 'there is another garment "%s" already' % entry.name
	var order := items.values()
	var place := order.find_custom(func(item): return item.entry.order > entry.order)
	order.insert(place if place >= 0 else order.size(), Item.new(entry, file))
	items = {}
	for item: Item in order:
		items[item.entry.name] = item
	return ""


func run_now(job: Job) -> void:
	if not _look_up(job):
		_wait()
		if not _look_up(job):
			_work(job)
			_keep(job)


## The job's signal follows, in a later frame.
func run_later(job: Job) -> void:
	_queue.append(job)
	if _kept == null:
		_kept = self
		var tree := Engine.get_main_loop() as SceneTree
		tree.process_frame.connect(_poll)
		tree.root.tree_exiting.connect(_stop)


func _poll() -> void:
	var deadline := Time.get_ticks_usec() + FRAME_BUDGET
	if _task >= 0 and WorkerThreadPool.is_task_completed(_task):
		_wait()
	for job: Job in _queue.duplicate():
		if job == _running or Time.get_ticks_usec() > deadline:
			continue
		if not job.is_wanted or job.error or _look_up(job):
			_queue.erase(job)
			job.done.emit()
		elif _running == null:
			_running = job
			_task = WorkerThreadPool.add_task(_work.bind(job), false, "DigiFit")
	if _queue.is_empty():
		_stop.call_deferred(true)


func _stop(if_idle := false) -> void:
	if _kept == null or (if_idle and _queue):
		return
	_wait()
	_queue.clear()
	var tree := Engine.get_main_loop() as SceneTree
	tree.process_frame.disconnect(_poll)
	tree.root.tree_exiting.disconnect(_stop)
	_release.call_deferred(self)
	_kept = null


static func _release(_library: RefCounted) -> void:
	pass # an object may not be freed in its own method


func _wait() -> void:
	if _task < 0:
		return
	while not WorkerThreadPool.is_task_completed(_task):
		RenderingServer.force_sync() # the thread may be waiting for a mesh's arrays
		OS.delay_usec(200)
	WorkerThreadPool.wait_for_task_completion(_task)
	_keep(_running)
	_task = -1
	_running = null


func _look_up(job: Job) -> bool:
	if not job.only_reads:
		job.outfit = job.outfit if job.outfit else _outfits.find(job.key())
		for item: Item in job.offsets:
			var found := _raised.find([job.key(), item, job.offsets[item]])
			if found:
				job.raised[item] = found
	return job.is_ready()


func _keep(job: Job) -> void:
	if job.outfit and not job.only_reads:
		_outfits.keep(job.key(), job.outfit)
	for item: Item in job.raised:
		_raised.keep([job.key(), item, job.offsets[item]], job.raised[item])


func _work(job: Job) -> void:
	for item: Item in job.items:
		job.error = item.read(job.settings.classic, _ways)
		if job.error:
			return
		if item == body and _ways[0] != body.parts[0].way:
			_ways.push_front(body.parts[0].way) # for meshes that are symmetrical
	if job.only_reads:
		job.outfit = Meshes.new()
	# Hair that is not in the wardrobe is only ever raised.
	var projected := job.items.map(func(item): return item.layer).filter(func(layer): return not layer.uv.is_empty())
	if job.outfit == null:
		var outfit := Meshes.new()
		var fitted := _fit.solve(projected, job.settings)
		for item: Item in job.items:
			var place := projected.find(item.layer)
			var result: Fit.Fitted = fitted[place] if place >= 0 else Fit.Fitted.new(item.count)
			outfit.of[item] = item.parts.map(func(part): return part.reshaped(result))
			outfit.fitted[item] = result
		job.outfit = outfit
	for item: Item in job.offsets.keys().filter(func(hair): return not job.raised.has(hair)):
		var place := projected.find(item.layer)
		var result := Fit.Fitted.new(0)
		result.offsets = job.outfit.fitted[item].offsets.duplicate()
		result.clip = job.outfit.fitted[item].clip
		result.morphs = job.outfit.fitted[item].morphs
		_fit.raise(item.layer, projected.slice(place + 1) if place >= 0 else [], job.settings, job.offsets[item], result)
		job.raised[item] = Meshes.new()
		job.raised[item].of[item] = item.parts.map(func(part): return part.reshaped(result))
