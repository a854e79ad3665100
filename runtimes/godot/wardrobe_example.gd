# A small character creator. Drag to turn the character. SPDX-License-Identifier: MIT
extends Node3D

const TILE := 76

@onready var wardrobe := $Character/DigiFitWardrobe
var tiles := {} # by garment
var message := Label.new()
var hair: HSlider


func _ready() -> void:
	_add_outfits()
	_add_garments()
	_add_sliders() # last, since an avatar has one for each expression
	message.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	message.position = Vector2($Panel.size.x + 16, 12)
	message.custom_minimum_size.x = 400
	add_child(message)
	wardrobe.changed.connect(_show_state)
	wardrobe.failed.connect(func(_error): _show_state())
	_show_state()
	_frame_and_play()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask & MOUSE_BUTTON_MASK_LEFT:
		$Character.rotate_y(event.relative.x / 100)


## A heading, and under it a row that wraps.
func _section(title: String) -> Container:
	var label := Label.new()
	label.text = title
	var row := HFlowContainer.new()
	$Panel/List.add_child(label)
	$Panel/List.add_child(row)
	return row


func _add_outfits() -> void:
	var row := _section("Outfits")
	for title: String in wardrobe.outfits.keys() + ["Random"]:
		var button := Button.new()
		button.text = title
		button.pressed.connect(wardrobe.wear_async.bind(wardrobe.outfits[title]) if title in wardrobe.outfits else _randomise)
		row.add_child(button)


## Each call replaces the one before it, so only the last outfit is made.
func _randomise() -> void:
	wardrobe.wear_async([])
	for garments: Array in _by_category().values():
		wardrobe.equip_async(garments.pick_random())


func _add_sliders() -> void:
	for title: String in wardrobe.sliders:
		var slider := _add_slider(title, 0, 1)
		slider.value = wardrobe.get_slider(title)
		slider.value_changed.connect(func(value): wardrobe.set_slider(title, value))
	if "Hair" in _by_category():
		hair = _add_slider("Hair height", -0.03, 0.03)
		hair.value_changed.connect(func(value): wardrobe.set_hair_offset(_worn_hair(), value))


func _add_slider(title: String, low: float, high: float) -> HSlider:
	var slider := HSlider.new()
	slider.min_value = low
	slider.max_value = high
	slider.step = (high - low) / 60
	slider.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_section(title).add_child(slider)
	return slider


func _by_category() -> Dictionary:
	var found := {}
	for garment: String in wardrobe.garments:
		found.get_or_add(wardrobe.category_of(garment), []).append(garment)
	return found


func _add_garments() -> void:
	var categories := _by_category()
	var chosen := StyleBoxFlat.new()
	chosen.bg_color = Color(0.2, 0.42, 0.75)
	chosen.set_content_margin_all(4)
	for category: String in categories:
		var row := _section(category)
		for garment: String in categories[category]:
			var tile := Button.new()
			tile.text = garment
			tile.tooltip_text = garment
			tile.icon = wardrobe.picture_of(garment)
			tile.toggle_mode = true
			tile.clip_text = true
			tile.expand_icon = true
			tile.icon_alignment = HORIZONTAL_ALIGNMENT_CENTER
			tile.vertical_icon_alignment = VERTICAL_ALIGNMENT_TOP
			tile.custom_minimum_size = Vector2(TILE, TILE + 20)
			tile.add_theme_font_size_override("font_size", 12)
			tile.add_theme_stylebox_override("pressed", chosen)
			tile.toggled.connect(func(on): (wardrobe.equip_async if on else wardrobe.unequip_async).call(garment))
			tiles[garment] = tile
			row.add_child(tile)


func _worn_hair() -> String:
	var found: Array = wardrobe.worn.filter(func(garment): return wardrobe.category_of(garment) == "Hair")
	return found[0] if found else ""


func _show_state() -> void:
	message.text = wardrobe.error
	for garment: String in tiles:
		tiles[garment].set_pressed_no_signal(garment in wardrobe.worn)
	if hair:
		hair.editable = _worn_hair() != ""
		hair.set_value_no_signal(wardrobe.get_hair_offset(_worn_hair()) if hair.editable else 0.0)


func _frame_and_play() -> void:
	var bounds := AABB()
	for mesh: MeshInstance3D in $Character.find_children("*", "MeshInstance3D"):
		var own := mesh.global_transform * mesh.get_aabb()
		bounds = bounds.merge(own) if bounds.has_surface() else own
	var size := bounds.get_longest_axis_size()
	$Camera.position = bounds.get_center() + Vector3(-0.33 * size, 0, 2.2 * size) # to the right of the panel
	for player: AnimationPlayer in $Character.find_children("*", "AnimationPlayer"):
		for animation in player.get_animation_list():
			if animation != "RESET":
				player.get_animation(animation).loop_mode = Animation.LOOP_LINEAR
				player.play(animation)
				return
