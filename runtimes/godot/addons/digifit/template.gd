# The model in a garment's own file, from which each character gets its nodes. SPDX-License-Identifier: MIT
extends RefCounted

const Package := preload("package.gd")
const NAMED_BINDS := 16 # EditorSceneFormatImporter.IMPORT_USE_NAMED_SKIN_BINDS, which a game does not have

var _meshes := {} # of {mesh, skin, place}
var _bones := [] # of {name, parent, rest}


func open(bytes: PackedByteArray, file_name: String) -> bool:
	var is_fbx := file_name.get_extension() == "fbx"
	var document := FBXDocument.new() if is_fbx else GLTFDocument.new()
	var state := FBXState.new() if is_fbx else GLTFState.new()
	state.create_animations = false
	if document.append_from_buffer(bytes, "", state, NAMED_BINDS) != OK:
		return false
	var scene := document.generate_scene(state)
	_collect(scene, Transform3D())
	scene.free()
	return true


func _collect(node: Node, place: Transform3D) -> void:
	place *= node.transform if node is Node3D else Transform3D()
	if node is MeshInstance3D:
		_meshes[Package.name_key(node.name)] = {"mesh": node.mesh, "skin": node.skin, "place": place}
	for bone in node.get_bone_count() if node is Skeleton3D else 0:
		var parent: int = node.get_bone_parent(bone)
		_bones.append({"name": node.get_bone_name(bone), "parent": node.get_bone_name(parent) if parent >= 0 else "", "rest": node.get_bone_rest(bone)})
	for child in node.get_children():
		_collect(child, place)


func mesh_of(node: String) -> ArrayMesh:
	return _meshes.get(Package.name_key(node), {}).get("mesh")


## Give the skeleton the bones that it lacks.
func add_bones(skeleton: Skeleton3D) -> void:
	var lacking := _bones.filter(func(bone): return skeleton.find_bone(bone.name) < 0)
	for bone: Dictionary in lacking:
		skeleton.add_bone(bone.name)
	for bone: Dictionary in lacking:
		var number := skeleton.find_bone(bone.name)
		skeleton.set_bone_parent(number, skeleton.find_bone(bone.parent))
		skeleton.set_bone_rest(number, bone.rest)
		skeleton.reset_bone_pose(number)


## A new node for one of its meshes, under the skeleton or else the body, and drawn as the body is.
func add_node(node: String, model: Node, skeleton: Skeleton3D, body: MeshInstance3D) -> MeshInstance3D:
	var own: Dictionary = _meshes[Package.name_key(node)]
	var instance := MeshInstance3D.new()
	instance.name = node
	instance.mesh = own.mesh
	for property: String in ["layers", "cast_shadow", "gi_mode", "lod_bias", "visibility_range_end"]:
		instance.set(property, body.get(property))
	if own.skin and skeleton:
		instance.skin = own.skin
		instance.skeleton = ^".."
	else:
		var above: Node = body # not the model, which takes no child while it is entering the scene
		var body_place := Transform3D()
		while above != model and above is Node3D:
			body_place = above.transform * body_place
			above = above.get_parent()
		instance.transform = body_place.affine_inverse() * own.place
	(skeleton if instance.skin else body).add_child(instance, true)
	return instance
