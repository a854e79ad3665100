# Makes a package's .digifit files resources, so that exported games hold them. SPDX-License-Identifier: MIT
@tool
class_name DigiFitDataLoader
extends ResourceFormatLoader


func _get_recognized_extensions() -> PackedStringArray:
	return ["digifit"]


func _handles_type(type: StringName) -> bool:
	return type == &"Resource"


func _get_resource_type(path: String) -> String:
	return "Resource" if path.get_extension() == "digifit" else ""


func _load(_path: String, _original_path: String, _use_sub_threads: bool, _cache_mode: int) -> Variant:
	return Resource.new()
