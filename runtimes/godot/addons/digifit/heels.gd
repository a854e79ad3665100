# Tips the feet and raises the skeleton while heels are worn. SPDX-License-Identifier: MIT
extends SkeletonModifier3D

const NAME := "DigiFitHeels"
const RETARGETED := {"L": "LeftFoot", "R": "RightFoot"}

var _turns := {} # by bone
var _rise := Vector3.ZERO


## entries are the manifest's, for the garments that are on. The highest heel counts.
static func dress(skeleton: Skeleton3D, model: Node, entries: Array) -> void:
	var heels := entries.filter(func(entry): return entry.has("heel")).map(func(entry): return entry.heel)
	heels.sort_custom(func(one, other): return one.height > other.height)
	if heels and not skeleton.has_node(NAME):
		var made := new()
		made.name = NAME
		skeleton.add_child(made)
	if skeleton.has_node(NAME):
		skeleton.get_node(NAME).active = not heels.is_empty()
	if heels:
		skeleton.get_node(NAME).stand_on(heels[0], model)


## It goes by the model's axes, since retargeting changes those of the bones.
func stand_on(heel: Dictionary, model: Node) -> void:
	var skeleton: Skeleton3D = get_parent()
	var to_model := Basis()
	var node: Node = skeleton
	while node is Node3D and node != model:
		to_model = node.basis * to_model
		node = node.get_parent()
	_rise = to_model.inverse() * Vector3(heel.rise[0], heel.rise[1], heel.rise[2])
	_turns.clear()
	for foot: Dictionary in heel.feet:
		var bone := skeleton.find_bone(foot.bone.replace(":", "_").replace("/", "_"))
		bone = bone if bone >= 0 else skeleton.find_bone(RETARGETED.get(foot.side, ""))
		if bone >= 0:
			var rest := to_model * skeleton.get_bone_global_rest(bone).basis
			var axis := rest.inverse() * Vector3(foot.across[0], foot.across[1], foot.across[2]) * signf(rest.determinant())
			_turns[bone] = Quaternion(axis.normalized(), deg_to_rad(heel.angle))


# The skeleton undoes this before the next frame.
func _process_modification() -> void:
	var skeleton := get_skeleton()
	for bone: int in _turns:
		skeleton.set_bone_pose_rotation(bone, skeleton.get_bone_pose_rotation(bone) * _turns[bone])
	for bone in skeleton.get_parentless_bones():
		skeleton.set_bone_pose_position(bone, skeleton.get_bone_pose_position(bone) + _rise)
