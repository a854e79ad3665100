# Cuts triangles where the vertices' clip values cross 0. Old vertices keep their numbers; new ones follow.
# SPDX-License-Identifier: MIT
extends RefCounted

var _clip: PackedFloat32Array
var _made := {} # from (the end in sight, the hidden end) to the new vertex


func _init(clip: PackedFloat32Array) -> void:
	_clip = clip


func _along(edge: Vector2i) -> float:
	return _clip[edge.x] / (_clip[edge.x] - _clip[edge.y])


## What is left of these triangles. Call it before extend and skin.
func triangles(indices: PackedInt32Array) -> PackedInt32Array:
	var clip := _clip
	var kept := PackedInt32Array()
	for at in range(0, indices.size(), 3):
		var a := indices[at]
		var b := indices[at + 1]
		var c := indices[at + 2]
		if clip[a] <= 0 and clip[b] <= 0 and clip[c] <= 0:
			kept.append(a)
			kept.append(b)
			kept.append(c)
		elif clip[a] <= 0 or clip[b] <= 0 or clip[c] <= 0:
			var polygon := PackedInt32Array()
			for edge: Vector2i in [Vector2i(a, b), Vector2i(b, c), Vector2i(c, a)]:
				var seen := clip[edge.x] <= 0
				if seen:
					polygon.append(edge.x)
				if seen != (clip[edge.y] <= 0):
					polygon.append(_made.get_or_add(edge if seen else Vector2i(edge.y, edge.x), clip.size() + _made.size()))
			for corner in range(2, polygon.size()):
				kept.append_array([polygon[0], polygon[corner - 1], polygon[corner]])
	return kept


## A copy of any packed array of vertex values, with the new vertices' after them.
func extend(values: Variant) -> Variant:
	var longer: Variant = values.duplicate()
	@warning_ignore("integer_division")
	var width: int = values.size() / _clip.size()
	for edge: Vector2i in _made:
		var along := _along(edge)
		for c in width:
			longer.append(lerp(values[edge.x * width + c], values[edge.y * width + c], along))
	return longer


## The same for [joints, weights]. A new vertex keeps the strongest joints of its two ends.
func skin(joints: PackedInt32Array, weights: PackedFloat32Array) -> Array:
	var longer := [joints.duplicate(), weights.duplicate()]
	@warning_ignore("integer_division")
	var width := joints.size() / _clip.size()
	for edge: Vector2i in _made:
		var sums := {}
		for end in 2:
			var share := _along(edge) if end else 1 - _along(edge)
			for at in range(edge[end] * width, (edge[end] + 1) * width):
				sums[joints[at]] = sums.get(joints[at], 0.0) + weights[at] * share
		var strongest := PackedVector2Array()
		for joint: int in sums:
			strongest.append(Vector2(sums[joint], joint))
		strongest.sort()
		strongest.reverse()
		strongest.resize(width)
		var total := 1e-9
		for influence in strongest:
			total += influence.x
		for influence in strongest:
			longer[0].append(int(influence.y))
			longer[1].append(influence.x / total)
	return longer
