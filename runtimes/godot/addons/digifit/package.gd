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

var manifest := {}
var error := ""
var _folder := ""


func open(path: String) -> bool:
	_folder = path.get_base_dir()
	var json := JSON.new()
	if not FileAccess.file_exists(path):
		return _fail("%s cannot be loaded (it is missing)" % path)
	if json.parse(FileAccess.get_file_as_string(path)) != OK:
		return _fail("%s is damaged: %s" % [path, json.get_error_message()])
	if _wrong(json.data, {"format": "", "version": 0.0}) or json.data.format != "digifit-wardrobe":
		return _fail("%s is not a wardrobe manifest" % path)
	if json.data.version > VERSION:
		return _fail("%s is version %d; this runtime reads up to %d" % [path, json.data.version, VERSION])
	if json.data.version < 2:
		return _fail("%s is version %d. Export it again for Godot" % [path, json.data.version])
	var wrong := _wrong(json.data, {
		"model": "", "settings": {"method": "", "gap": 0.0, "margin": 0.0}, "constants": Fit.CONSTANTS, "files": {},
		"outfits": {}, "body": LAYER_SHAPE, "garments": [LAYER_SHAPE.merged(GARMENT_SHAPE)],
	})
	if wrong:
		return _fail("%s is damaged: %s is missing or of the wrong type" % [path, wrong.trim_prefix("..")])
	manifest = json.data
	return true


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


func _read(path: String) -> PackedByteArray:
	var bytes := FileAccess.get_file_as_bytes(_folder.path_join(path))
	var size: int = manifest.files.get(path, bytes.size())
	if not FileAccess.file_exists(_folder.path_join(path)):
		_fail("%s cannot be loaded (it is missing)" % path)
	elif bytes.size() != size or size == 0:
		_fail("%s is damaged, or from another export: %d bytes, not %d" % [path, bytes.size(), size])
	else:
		return bytes
	return PackedByteArray()


## Null after a failure.
func load_map(path: String) -> Image:
	var bytes := _read(path)
	var image := Image.new()
	if bytes.is_empty() or (image.load_png_from_buffer(bytes) != OK and not _fail("%s is damaged" % path)):
		return null
	image.convert(Image.FORMAT_L8)
	image.flip_y()
	return image


## Each component of each column is four planes of bytes: the zigzagged differences between its rows.
## Empty after a failure.
func load_columns(entry: Dictionary) -> Dictionary:
	var packed := _read(entry.points)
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
