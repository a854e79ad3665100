# A box for each garment, and a button for each saved outfit. SPDX-License-Identifier: MIT
extends Node3D

@onready var wardrobe := $Character/DigiFitWardrobe
var boxes := {}


func _ready() -> void:
	for outfit: String in wardrobe.outfits:
		var button := Button.new()
		button.text = outfit
		button.pressed.connect(wardrobe.wear_outfit.bind(outfit))
		$Panel/List.add_child(button)
	for garment: String in wardrobe.garments:
		var box := CheckBox.new()
		box.text = garment
		box.pressed.connect(func(): wardrobe.wear(wardrobe.garments.filter(func(other): return boxes[other].button_pressed)))
		boxes[garment] = box
		$Panel/List.add_child(box)
	var message := Label.new()
	message.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	message.custom_minimum_size.x = 240
	$Panel/List.add_child(message)
	wardrobe.changed.connect(_show_state.bind(message))
	wardrobe.failed.connect(func(_error): _show_state(message))
	_show_state(message)
	_frame_and_play()


func _show_state(message: Label) -> void:
	message.text = wardrobe.error
	for garment: String in boxes:
		boxes[garment].button_pressed = garment in wardrobe.worn


func _frame_and_play() -> void:
	var bounds := AABB()
	for mesh: MeshInstance3D in $Character.find_children("*", "MeshInstance3D"):
		var own := mesh.global_transform * mesh.get_aabb()
		bounds = bounds.merge(own) if bounds.has_surface() else own
	$Camera.position = bounds.get_center() + Vector3(0, 0, 2.3 * bounds.get_longest_axis_size())
	for player: AnimationPlayer in $Character.find_children("*", "AnimationPlayer"):
		for animation in player.get_animation_list():
			if animation != "RESET":
				player.get_animation(animation).loop_mode = Animation.LOOP_LINEAR
				player.play(animation)
				return
