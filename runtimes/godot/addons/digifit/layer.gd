# What the fit reads of the body or a garment. Its points are its vertices, then its probes.
# SPDX-License-Identifier: MIT
extends RefCounted

enum Role { BODY, GARMENT, HAIR }

const COLUMNS := [
	"uv", "height", "beneath", "position", "way", "retreat", "frames", "twin", "web", "triangles", "corners", "weights",
	"keep", "hide", "outside",
]

var role := Role.BODY
var rigid := false
var gap := 0.0
var firmness := 0.0
## Grey images: three planes, each bottom row first.
var mask: Image
var normal_map: Image
var drape: Image
var uv: PackedFloat32Array
var height: PackedFloat32Array
var beneath: PackedFloat32Array
var position: PackedVector3Array
var way: PackedVector3Array
var retreat: PackedVector3Array
var frames: PackedFloat32Array
var twin: PackedInt32Array
var web: PackedInt32Array
var triangles: PackedInt32Array
var corners: PackedInt32Array
var weights: PackedFloat32Array
var keep: PackedFloat32Array
var hide: PackedFloat32Array
var outside: PackedFloat32Array
var rises: PackedFloat32Array
## For hair: each vertex's move for a metre down, and where it stops; then the same for up.
var slides: PackedFloat32Array
var rising_keys := []
var _footprints := {}


## From flat arrays of numbers, by name.
func set_columns(columns: Dictionary) -> void:
	rises = columns.get("rises", [])
	for column: String in COLUMNS:
		if get(column) is PackedVector3Array:
			set(column, PackedFloat32Array(columns[column]).to_byte_array().to_vector3_array())
		elif get(column) is PackedInt32Array:
			set(column, PackedInt32Array(Array(columns[column])))
		else:
			set(column, PackedFloat32Array(columns[column]))


## A map's texel at each point, bilinear and clamped.
func sample(map: Image) -> PackedVector3Array:
	var width := map.get_width()
	@warning_ignore("integer_division")
	var rows := map.get_height() / 3
	var plane := width * rows
	var bytes := map.get_data()
	var footprint := _footprint(width, rows)
	var firsts: PackedInt32Array = footprint[0]
	var shares: PackedColorArray = footprint[1]
	var texels := PackedVector3Array()
	texels.resize(firsts.size())
	for i in firsts.size():
		var r := firsts[i]
		var g := r + plane
		var b := g + plane
		var share := shares[i]
		texels[i] = (
			Vector3(bytes[r], bytes[g], bytes[b]) * share.r
			+ Vector3(bytes[r + 1], bytes[g + 1], bytes[b + 1]) * share.g
			+ Vector3(bytes[r + width], bytes[g + width], bytes[b + width]) * share.b
			+ Vector3(bytes[r + width + 1], bytes[g + width + 1], bytes[b + width + 1]) * share.a
		)
	return texels


## For each point, the first of its four texels and their shares. They are the same in all maps of one size.
func _footprint(width: int, rows: int) -> Array:
	if not _footprints.has([width, rows]):
		var firsts := PackedInt32Array()
		var shares := PackedColorArray()
		for i in height.size():
			var x := clampf(uv[2 * i] * width - 0.5, 0, width - 1)
			var y := clampf(uv[2 * i + 1] * rows - 0.5, 0, rows - 1)
			var column := mini(int(x), width - 2)
			var row := mini(int(y), rows - 2)
			var s := x - column
			var t := y - row
			firsts.append(row * width + column)
			shares.append(Color((1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t) / 255.0)
		_footprints[[width, rows]] = [firsts, shares]
	return _footprints[[width, rows]]
