# Holds whatever is in use, and the latest few that are not. SPDX-License-Identifier: MIT
extends RefCounted

const KEPT := 16

var _known := {} # weak references
var _latest := []


func find(key: Variant) -> RefCounted:
	var found: RefCounted = _known[key].get_ref() if _known.has(key) else null
	if found:
		_touch(found)
	return found


func keep(key: Variant, value: RefCounted) -> void:
	_known[key] = weakref(value)
	_touch(value)
	for other: Variant in _known.keys():
		if _known[other].get_ref() == null:
			_known.erase(other)


func _touch(value: RefCounted) -> void:
	_latest.erase(value)
	_latest.push_front(value)
	_latest.resize(mini(_latest.size(), KEPT))
