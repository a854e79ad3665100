# Reads a package's files. After a failure, error names the file and the cause. SPDX-License-Identifier: MIT
extends RefCounted

const Fit := preload("fit.gd")
const VERSION := 3
const LAYER_SHAPE := {
	"id": 0.0,
	"name": "",
	"points": "",
	"risingKeys": [""],
	"columns": [{"name": "", "rows": 0.0, "width": 0.0, "step": 0.0}],
	"meshes": [{"node": "", "first": 0.0, "count": 0.0, "low": [0.0], "high": [0.0]}],
}
const GARMENT_SHAPE := {"worn": true, "covers": true, "rigid": true, "gap": 0.0}
const WARDROBE := "digifit-wardrobe"
const GARMENT := "digifit-garment"

var manifest := {}
var error := ""
var _path := ""


func open(path: String) -> bool:
	_path = path
	if not FileAccess.file_exists(path):
		return _fail("%s cannot be loaded (it is missing)" % path)
	return _parse(FileAccess.get_file_as_string(path), WARDROBE, {
		"settings": {"method": "", "gap": 0.0, "margin": 0.0}, "constants": Fit.CONSTANTS, "outfits": {}, "body": LAYER_SHAPE,
	})


## A garment's own file, which is a zip. It must be for that package.
func open_garment(path: String, base: RefCounted) -> bool:
	_path = path
	if not FileAccess.file_exists(path):
		return _fail("%s cannot be loaded (it is missing)" % path)
	var text := _unzipped("garment.json").get_string_from_utf8()
	if not _parse(text if text else "{}", GARMENT, {"fingerprint": ""}):
		return false
	if manifest.garments.size() != 1:
		return _fail("%s is damaged: it does not hold one garment" % path)
	return manifest.fingerprint == base.manifest.get("fingerprint", "") or _fail("%s was exported for another body, map size or format" % path)


func _parse(text: String, format: String, shape: Dictionary) -> bool:
	var json := JSON.new()
	if json.parse(text) != OK:
		return _fail("%s is damaged: %s" % [_path, json.get_error_message()])
	if _wrong(json.data, {"format": "", "version": 0.0}) or json.data.format != format:
		return _fail("%s is not a %s" % [_path, "wardrobe manifest" if format == WARDROBE else "garment's file"])
	if json.data.version > VERSION:
		return _fail("%s is version %d; this runtime reads up to %d" % [_path, json.data.version, VERSION])
	if json.data.version < 2:
		return _fail("%s is version %d. Export it again for Godot" % [_path, json.data.version])
	var wrong := _wrong(json.data, shape.merged({"model": "", "files": {}, "garments": [LAYER_SHAPE.merged(GARMENT_SHAPE)]}))
	if wrong:
		return _fail("%s is damaged: %s is missing or of the wrong type" % [_path, wrong.trim_prefix("..")])
	manifest = json.data
	# What version 2 lacks.
	manifest.merge({"sliders": {}, "start": manifest.garments.filter(func(entry): return entry.worn).map(func(entry): return entry.id)})
	for entry: Dictionary in manifest.garments:
		entry.merge({"category": "Garments" if entry.covers else "Hair", "exclusive": not entry.covers, "order": 0.0})
	return true


## What is left of a name after any importer: no case, spaces or ASCII punctuation.
static func name_key(node_name: String) -> String:
	var key := ""
	for letter in node_name:
		if letter.unicode_at(0) > 127:
			key += letter
		elif letter.is_valid_int() or letter.to_lower() != letter.to_upper():
			key += letter.to_lower()
	return key


func beside(path: String) -> String:
	return _path.get_base_dir().path_join(path)


func _unzipped(path: String) -> PackedByteArray:
	var zip := ZIPReader.new()
	return zip.read_file(path) if zip.open(_path) == OK and zip.file_exists(path) else PackedByteArray()


## The path of the first value that lacks the example's keys or types, or "".
static func _wrong(value: Variant, example: Variant, path := ".") -> String:
	if typeof(value) != typeof(example):
		return path
	var wrong := ""
	if value is Array:
		for index in value.size():
			wrong = wrong if wrong else _wrong(value[index], example[0], "%s.%d" % [path, index])
	elif value is Dictionary:
		for key: String in example:
			wrong = wrong if wrong else _wrong(value.get(key), example[key], "%s.%s" % [path, key])
	return wrong


func _fail(message: String) -> bool:
	error = message
	return false


## Empty after a failure.
func read(path: String) -> PackedByteArray:
	var is_zip: bool = manifest.format == GARMENT
	var bytes := _unzipped(path) if is_zip else FileAccess.get_file_as_bytes(beside(path))
	var size: int = manifest.files.get(path, bytes.size())
	if not FileAccess.file_exists(_path if is_zip else beside(path)):
		_fail("%s cannot be loaded (it is missing)" % path)
	elif bytes.size() != size or size == 0:
		_fail("%s is damaged, or from another export: %d bytes, not %d" % [path, bytes.size(), size])
	else:
		return bytes
	return PackedByteArray()


## Null after a failure.
func load_picture(path: String) -> Texture2D:
	var bytes := read(path)
	var image := Image.new()
	return ImageTexture.create_from_image(image) if bytes and image.load_png_from_buffer(bytes) == OK else null


## Null after a failure.
func load_map(path: String) -> Image:
	var bytes := read(path)
	var image := Image.new()
	if bytes.is_empty() or (image.load_png_from_buffer(bytes) != OK and not _fail("%s is damaged" % path)):
		return null
	image.convert(Image.FORMAT_L8)
	image.flip_y()
	return image


## Each component of each column is four planes of bytes: the zigzagged differences between its rows.
## Empty after a failure.
func load_columns(entry: Dictionary) -> Dictionary:
	var packed := read(entry.points)
	if packed.is_empty():
		return {}
	var size: int = entry.columns.reduce(func(sum, column): return sum + 4 * column.rows * column.width, 0)
	var bytes := packed.decompress(size, FileAccess.COMPRESSION_DEFLATE)
	if bytes.size() != size or size == 0:
		_fail("%s is damaged: its size or checksum is wrong" % entry.points)
		return {}
	var decoded := {}
	var start := 0
	for column: Dictionary in entry.columns:
		var rows: int = column.rows
		var width: int = column.width
		var step: float = column.step
		var values := PackedFloat32Array()
		values.resize(rows * width)
		for c in width:
			var value := 0
			for row in rows:
				var at := start + row
				var code := bytes[at] | bytes[at + rows] << 8 | bytes[at + 2 * rows] << 16 | bytes[at + 3 * rows] << 24
				value += (code >> 1) ^ -(code & 1)
				values[row * width + c] = value * step
			start += 4 * rows
		decoded[column.name] = values
	return decoded
