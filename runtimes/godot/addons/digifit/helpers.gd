# Moves loose garments' helper bones out of capsules on the limbs, in each frame. SPDX-License-Identifier: MIT
# It must give what engine/capsules.py gives. Garments that were exported with Swing get springs instead.
extends SkeletonModifier3D

const NAME := "DigiFitHelpers"
const SPRINGS := "DigiFitSprings"
const CLEARANCE := 0.018
const DRAPE := 0.08
const SLIDE := 0.5
const MOST_SHIFT := 0.1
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
		if not described or not described.bones.all(func(helper): return _named(skeleton, helper.name) >= 0):
			continue
		var garment := _garment(skeleton, described, entries.slice(0, place), entries.slice(place + 1))
		if described.swing:
			_add_springs(skeleton, garment)
		else:
			_garments.append(garment)
	active = not _garments.is_empty()


static func _named(skeleton: Skeleton3D, bone: String) -> int:
	return skeleton.find_bone(bone.replace(":", "_").replace("/", "_"))


## From the first helper's axes, in metres, to the skeleton's space.
static func _placing(skeleton: Skeleton3D, described: Dictionary) -> Transform3D:
	var frame := skeleton.get_bone_global_rest(_named(skeleton, described.bones[0].name)).orthonormalized()
	var spans := Vector2.ZERO
	for bone: String in described.heads:
		if _named(skeleton, bone) >= 0:
			var head := skeleton.get_bone_global_rest(_named(skeleton, bone)).origin
			spans += Vector2(head.distance_to(frame.origin), _vector(described.heads[bone]).length())
	return frame.scaled_local(Vector3.ONE * (spans.x / spans.y if spans.y > 0.01 else 1.0))


## Retargeting renames the body's bones. Those are found by where they are.
static func _numbers(skeleton: Skeleton3D, described: Dictionary, placed: Transform3D) -> Dictionary:
	var numbers := {}
	for bone: String in described.heads:
		numbers[bone] = _named(skeleton, bone)
		var least := INF
		for other in skeleton.get_bone_count() if numbers[bone] < 0 else 0:
			var distance := skeleton.get_bone_global_rest(other).origin.distance_to(placed * _vector(described.heads[bone]))
			if distance < least - 1e-4 and "_Helper_" not in skeleton.get_bone_name(other):
				least = distance
				numbers[bone] = other
	return numbers


static func _vector(values: Array, first := 0) -> Vector3:
	return Vector3(values[first], values[first + 1], values[first + 2])


static func _carrier(skeleton: Skeleton3D, garment: Garment, bone: int) -> int:
	if not garment.bones.has(bone):
		garment.bones.append(bone)
		garment.unrests.append(skeleton.get_bone_global_rest(bone).affine_inverse())
	return garment.bones.find(bone)


func _garment(skeleton: Skeleton3D, described: Dictionary, under: Array, over: Array) -> Garment:
	var garment := Garment.new()
	var placed := _placing(skeleton, described)
	var numbers := _numbers(skeleton, described, placed)
	garment.metre = placed.basis.x.length()
	for capsule: Dictionary in described.capsules:
		var thickness := 0.0
		for entry: Dictionary in under:
			thickness = maxf(thickness, entry.get("limbs", {}).get(capsule.bone, [0.0])[0])
		garment.limbs.append(_carrier(skeleton, garment, numbers[capsule.bone]))
		garment.ends.append_array([placed * _vector(capsule.ends), placed * _vector(capsule.ends, 3)])
		garment.radii.append(garment.metre * Vector2(capsule.radii[0] + thickness + CLEARANCE, capsule.radii[1] - capsule.radii[0]))
	var by_bone := {}
	var unturned: Array[Basis] = []
	unturned.resize(garment.limbs.size())
	unturned.fill(Basis())
	for one: Dictionary in described.bones:
		var helper := Helper.new()
		helper.bone = numbers[one.name]
		helper.parent = skeleton.get_bone_parent(helper.bone)
		helper.rest = skeleton.get_bone_rest(helper.bone).origin
		helper.above = by_bone.get(helper.parent)
		helper.point = placed * _vector(one.point)
		helper.way = placed.basis * _vector(one.way) / garment.metre
		helper.allowed.resize(garment.limbs.size())
		for bone: String in one.weights:
			helper.carriers.append(_carrier(skeleton, garment, numbers[bone]))
			helper.weights.append(one.weights[bone])
		for entry: Dictionary in over:
			var cover: Variant = entry.get("limbs", {}).get(described.capsules[int(one.on)].bone)
			if cover and not entry.get("helpers"):
				helper.freedom = clampf(maxf(one.along - cover[2], cover[1] - one.along) / HOLD_FADE + 0.5, 0, helper.freedom)
		for limb: int in one.near:
			helper.near = [limb]
			helper.allowed[limb] = _lift(garment, helper, unturned, garment.ends, helper.point, helper.way).length()
		helper.near = PackedInt32Array(one.near)
		garment.helpers.append(helper)
		by_bone[helper.bone] = helper
	return garment


## How the capsules lift a point. Cloth falls away from each point of an axis in a parabola.
static func _lift(garment: Garment, helper: Helper, turns: Array[Basis], ends: PackedVector3Array, point: Vector3, outwards: Vector3) -> Vector3:
	var most := 0.0
	var ways := Vector3.ZERO
	var drape := DRAPE * garment.metre
	var radii := garment.radii
	for limb in helper.near:
		var way := (outwards + turns[limb] * helper.way).normalized()
		var start := ends[2 * limb]
		var axis := ends[2 * limb + 1] - start
		var radius := radii[limb]
		start -= point
		var rise := axis.dot(way)
		var slope := drape * (rise + radius.y) - start.dot(axis) + start.dot(way) * rise
		var along := clampf(slope / (axis.length_squared() - rise * rise + 1e-6), 0.0, 1.0)
		start += axis * along
		var height := start.dot(way)
		var lift := height + radius.x + along * radius.y - (start.length_squared() - height * height) / (2.0 * drape) - helper.allowed[limb]
		if lift > 0.0:
			most = maxf(most, lift)
			ways += (way + (way * height - start) * (SLIDE / drape)) * lift
	return ways.normalized() * most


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
		var turns: Array[Basis] = []
		for limb in garment.limbs:
			turns.append(moves[limb].basis)
		var ends := garment.ends.duplicate()
		for number in ends.size():
			ends[number] = moves[garment.limbs[number >> 1]] * ends[number]
		var moved := PackedInt32Array()
		var places := PackedVector3Array()
		for helper in garment.helpers:
			var point := Vector3.ZERO
			var way := Vector3.ZERO
			for number in helper.carriers.size():
				var move := moves[helper.carriers[number]]
				var weight := helper.weights[number]
				point += move * helper.point * weight
				way += move.basis * helper.way * weight
			var shift := _lift(garment, helper, turns, ends, point, way.normalized())
			if shift:
				shift = shift.limit_length(MOST_SHIFT * garment.metre) * helper.freedom
				shift = shift.move_toward(Vector3.ZERO, KEY_TRUST * skeleton.get_bone_pose_position(helper.bone).distance_to(helper.rest))
			helper.shift = shift
			if helper.above:
				shift -= helper.above.shift
			if shift:
				moved.append(helper.bone)
				places.append(skeleton.get_bone_pose_position(helper.bone) + skeleton.get_bone_global_pose(helper.parent).basis.inverse() * shift)
		for number in moved.size(): # only now, as each change makes the skeleton find its poses again
			skeleton.set_bone_pose_position(moved[number], places[number])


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
		springs.set_radius(chain, 0.001 * garment.metre)
	for limb in garment.limbs.size():
		var capsule := SpringBoneCollisionCapsule3D.new()
		var ends := garment.unrests[garment.limbs[limb]] * garment.ends.slice(2 * limb, 2 * limb + 2)
		springs.add_child(capsule)
		capsule.bone = garment.bones[garment.limbs[limb]]
		var radius := garment.radii[limb].x + garment.radii[limb].y / 2
		for helper in garment.helpers: # at rest it must touch no chain
			for child in skeleton.get_bone_children(helper.bone):
				var joint := skeleton.get_bone_global_rest(child).origin
				radius = minf(radius, 0.98 * joint.distance_to(Geometry3D.get_closest_point_to_segment(joint, garment.ends[2 * limb], garment.ends[2 * limb + 1])))
		capsule.radius = radius
		capsule.height = ends[0].distance_to(ends[1]) + 2 * capsule.radius
		capsule.position_offset = (ends[0] + ends[1]) / 2
		capsule.rotation_offset = Quaternion(Vector3.UP, ends[0].direction_to(ends[1]))
