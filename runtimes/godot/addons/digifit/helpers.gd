# Moves loose garments' helper bones out of capsules on the limbs, in each frame. SPDX-License-Identifier: MIT
# It must give what engine/capsules.py gives. Garments that were exported with Swing get springs instead.
extends SkeletonModifier3D

const NAME := "DigiFitHelpers"
const SPRINGS := "DigiFitSprings"
const CLEARANCE := 0.012
const DRAPE := 0.06
const MOST_SHIFT := 0.15
const HOLD_FADE := 0.2
const KEY_TRUST := 2.0 # a helper that a clip has moved needs so many times that much less

## Characters further from the camera than this, in metres, are left as their clips have them.
@export var reach := 25.0

var _garments: Array[Garment] = []


## In the skeleton's space. Bones are numbered as in `bones`.
class Garment:
	var metre := 1.0
	var bones := PackedInt32Array()
	var unrests: Array[Transform3D] = []
	var limbs := PackedInt32Array()
	var ends := PackedVector3Array() # two for each limb
	var radii := PackedVector2Array() # at its start, and how much more at its end
	var helpers: Array[Helper] = []


class Helper:
	var bone: int
	var parent: int
	var rest: Vector3
	var above: Helper # in a chain
	var point: Vector3
	var way: Vector3
	var carriers := PackedInt32Array()
	var weights := PackedFloat32Array()
	var near := PackedInt32Array()
	var allowed := PackedFloat32Array() # by limb: what overlaps at rest
	var freedom := 1.0
	var shift := Vector3.ZERO


## The skeleton's own, which is made if there is none. It comes last, so it sees what IK has done.
static func of(skeleton: Skeleton3D) -> SkeletonModifier3D:
	if not skeleton.has_node(NAME):
		var made := new()
		made.name = NAME
		skeleton.add_child(made)
	return skeleton.get_node(NAME)


## entries are the manifest's, for the garments that are on, innermost first.
func dress(entries: Array) -> void:
	var skeleton: Skeleton3D = get_parent()
	_garments.clear()
	for old in skeleton.get_children().filter(func(child): return child.name.begins_with(SPRINGS)):
		skeleton.remove_child(old)
		old.queue_free()
	for place in entries.size():
		var described: Variant = entries[place].get("helpers")
		if not described or not _bone_names(described).all(func(bone): return _find(skeleton, bone) >= 0):
			continue
		var garment := _garment(skeleton, described, entries.slice(0, place), entries.slice(place + 1))
		if described.swing:
			_add_springs(skeleton, garment)
		else:
			_garments.append(garment)
	active = not _garments.is_empty()


static func _bone_names(described: Dictionary) -> Array:
	var names: Array = described.capsules.map(func(capsule): return capsule.bone)
	for helper: Dictionary in described.bones:
		names += [helper.name] + helper.weights.keys()
	return names


## Retargeting renames bones, but a `digifit_bones` Dictionary in the skeleton's metadata can map the old names.
static func _find(skeleton: Skeleton3D, bone: String) -> int:
	var renamed: String = skeleton.get_meta("digifit_bones", {}).get(bone, bone)
	return skeleton.find_bone(renamed.replace(":", "_").replace("/", "_"))


static func _vector(values: Array, first := 0) -> Vector3:
	return Vector3(values[first], values[first + 1], values[first + 2])


static func _carrier(skeleton: Skeleton3D, garment: Garment, bone_name: String) -> int:
	var bone := _find(skeleton, bone_name)
	if not garment.bones.has(bone):
		garment.bones.append(bone)
		garment.unrests.append(skeleton.get_bone_global_rest(bone).affine_inverse())
	return garment.bones.find(bone)


func _garment(skeleton: Skeleton3D, described: Dictionary, under: Array, over: Array) -> Garment:
	var garment := Garment.new()
	var frame := skeleton.get_bone_global_rest(_find(skeleton, described.bones[0].name)).orthonormalized()
	var span := 0.0
	for capsule: Dictionary in described.capsules:
		span += skeleton.get_bone_global_rest(_find(skeleton, capsule.bone)).origin.distance_to(frame.origin)
	garment.metre = span / described.span
	var placed := frame.scaled_local(Vector3.ONE * garment.metre)
	for capsule: Dictionary in described.capsules:
		var thickness := 0.0
		for entry: Dictionary in under:
			thickness = maxf(thickness, entry.get("limbs", {}).get(capsule.bone, [0.0])[0])
		garment.limbs.append(_carrier(skeleton, garment, capsule.bone))
		garment.ends.append_array([placed * _vector(capsule.ends), placed * _vector(capsule.ends, 3)])
		garment.radii.append(garment.metre * Vector2(capsule.radii[0] + thickness + CLEARANCE, capsule.radii[1] - capsule.radii[0]))
	var by_bone := {}
	for one: Dictionary in described.bones:
		var helper := Helper.new()
		helper.bone = _find(skeleton, one.name)
		helper.parent = skeleton.get_bone_parent(helper.bone)
		helper.rest = skeleton.get_bone_rest(helper.bone).origin
		helper.above = by_bone.get(helper.parent)
		helper.point = placed * _vector(one.point)
		helper.way = frame.basis * _vector(one.way)
		helper.near = PackedInt32Array(one.near)
		helper.allowed.resize(garment.limbs.size())
		for bone: String in one.weights:
			helper.carriers.append(_carrier(skeleton, garment, bone))
			helper.weights.append(one.weights[bone])
		for entry: Dictionary in over:
			var cover: Variant = entry.get("limbs", {}).get(described.capsules[int(one.on)].bone)
			if cover and not entry.get("helpers"):
				helper.freedom = clampf(maxf(one.along - cover[2], cover[1] - one.along) / HOLD_FADE + 0.5, 0, helper.freedom)
		for limb in helper.near:
			helper.allowed[limb] = _lift(garment, [limb], helper.allowed, garment.ends, helper.point, helper.way)
		garment.helpers.append(helper)
		by_bone[helper.bone] = helper
	return garment


## How far along its way the capsules lift a point. Cloth falls away from each point of an axis in a parabola.
static func _lift(garment: Garment, near: PackedInt32Array, allowed: PackedFloat32Array, ends: PackedVector3Array, point: Vector3, way: Vector3) -> float:
	var most := 0.0
	var drape := DRAPE * garment.metre
	var radii := garment.radii
	for limb in near:
		var start := ends[2 * limb]
		var axis := ends[2 * limb + 1] - start
		var radius := radii[limb]
		start -= point
		var rise := axis.dot(way)
		var slope := drape * (rise + radius.y) - start.dot(axis) + start.dot(way) * rise
		var along := clampf(slope / (axis.length_squared() - rise * rise + 1e-6), 0.0, 1.0)
		start += axis * along
		var height := start.dot(way)
		most = maxf(most, height + radius.x + along * radius.y - (start.length_squared() - height * height) / (2.0 * drape) - allowed[limb])
	return most


func _process_modification() -> void:
	if _is_seen():
		solve()


func _is_seen() -> bool:
	var camera := get_viewport().get_camera_3d()
	if not is_visible_in_tree() or _garments.is_empty():
		return false
	if camera == null:
		return true
	var skeleton := get_skeleton()
	var middle := skeleton.global_transform * skeleton.get_bone_global_pose(_garments[0].helpers[0].bone).origin
	var size := 1.5 * _garments[0].metre * skeleton.global_basis.x.length()
	if middle.distance_to(camera.global_position) > reach:
		return false
	return camera.get_frustum().all(func(plane: Plane): return plane.distance_to(middle) < size)


## The skeleton calls this, and undoes it before the next frame.
func solve() -> void:
	var skeleton := get_skeleton()
	for garment in _garments:
		var moves: Array[Transform3D] = []
		for number in garment.bones.size():
			moves.append(skeleton.get_bone_global_pose(garment.bones[number]) * garment.unrests[number])
		var ends := garment.ends.duplicate()
		for number in ends.size():
			ends[number] = moves[garment.limbs[number >> 1]] * ends[number]
		var places := PackedVector3Array()
		for helper in garment.helpers:
			var point := Vector3.ZERO
			var way := Vector3.ZERO
			for number in helper.carriers.size():
				var move := moves[helper.carriers[number]]
				var weight := helper.weights[number]
				point += move * helper.point * weight
				way += move.basis * helper.way * weight
			way = way.normalized()
			var place := skeleton.get_bone_pose_position(helper.bone)
			var lift := minf(_lift(garment, helper.near, helper.allowed, ends, point, way), MOST_SHIFT * garment.metre)
			helper.shift = way * maxf(lift * helper.freedom - KEY_TRUST * place.distance_to(helper.rest), 0.0)
			var own := helper.shift - helper.above.shift if helper.above else helper.shift
			places.append(place + skeleton.get_bone_global_pose(helper.parent).basis.inverse() * own if own else place)
		for number in places.size(): # only now, as each change makes the skeleton find its poses again
			skeleton.set_bone_pose_position(garment.helpers[number].bone, places[number])


func _add_springs(skeleton: Skeleton3D, garment: Garment) -> void:
	var springs := SpringBoneSimulator3D.new()
	springs.name = "%s%d" % [SPRINGS, garment.helpers[0].bone]
	skeleton.add_child(springs)
	for helper in garment.helpers.filter(func(one: Helper): return one.above == null):
		var end: int = helper.bone
		while skeleton.get_bone_children(end):
			end = skeleton.get_bone_children(end)[0]
		var chain := springs.setting_count
		springs.setting_count += 1
		springs.set_root_bone(chain, helper.bone)
		springs.set_end_bone(chain, end)
		springs.set_extend_end_bone(chain, end == helper.bone)
		springs.set_end_bone_length(chain, 0.1 * garment.metre)
		springs.set_radius(chain, CLEARANCE * garment.metre)
	for limb in garment.limbs.size():
		var capsule := SpringBoneCollisionCapsule3D.new()
		var ends := garment.unrests[garment.limbs[limb]] * garment.ends.slice(2 * limb, 2 * limb + 2)
		springs.add_child(capsule)
		capsule.bone = garment.bones[garment.limbs[limb]]
		capsule.radius = garment.radii[limb].x + garment.radii[limb].y / 2
		capsule.height = ends[0].distance_to(ends[1]) + 2 * capsule.radius
		capsule.position_offset = (ends[0] + ends[1]) / 2
		capsule.rotation_offset = Quaternion(Vector3.UP, ends[0].direction_to(ends[1]))
