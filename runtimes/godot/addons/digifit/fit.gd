# The fit: arrays in, arrays out. SPDX-License-Identifier: MIT
extends RefCounted

const Layer := preload("layer.gd")
const UNCLIPPED := -1.0
const HAIR_ROOM := 0.5 # the share of its headroom that hair may rise by: rising also slides it under the hat
const MILLIMETRES := 1000.0 # TriangleMesh rounds to a ten-thousandth of its unit
const REMEMBERED := 64 # pairs of layers
## The shape of the manifest's constants.
const CONSTANTS := {
	"clipRange": [0.0], "ceilingRange": [0.0], "topRange": [0.0], "baseRange": [0.0], "hemRange": [0.0],
	"classicDepth": 0.0, "classicThreshold": 0.0, "paintReach": 0.0,
	"gapFade": 0.0, "deepFade": 0.0, "looseRange": [0.0], "keptExcess": 0.0, "skinSink": 0.0, "tear": 0.0,
	"retreatRange": [0.0], "diveSlope": 0.0, "diveReach": 0.0, "diveRoom": 0.0, "hairClearance": 0.0,
	"still": 0.0, "inSight": 0.0, "nearHem": 0.0, "rayStart": 0.0,
	"mostLift": 0.0, "liftRamp": 0.0, "liftOpening": 0.0, "keptRelief": 0.0, "surfaceReach": [0.0],
}


class Fitted:
	var offsets := PackedVector3Array() # metres
	var clip := PackedFloat32Array() # positive where hidden
	var morphs := {} # offsets to add to the blend shapes of these names

	func _init(count: int) -> void:
		offsets.resize(count)
		clip.resize(count)


## A garment's maps at those of a layer's points where they say anything.
class Samples:
	var points := PackedInt32Array()
	var mask := PackedVector3Array()
	var over := PackedVector4Array() # the limit, the gap's share, the clip distance and the hem distance
	var under := PackedVector3Array() # the top, the base, and how far it bears hair
	var beyond := PackedFloat32Array() # the share of its own height that cloth gets back, past the hem


## What the other layers' maps say at each point of one layer.
class Demands:
	var lift: PackedFloat32Array
	var surface: PackedFloat32Array
	var hidden: PackedFloat32Array
	var hem: PackedFloat32Array
	var room: PackedFloat32Array
	var wanted: PackedFloat32Array # the depth


var k: Dictionary
var _samples := {} # sampling is most of the work, so the latest are kept


func _init(constants: Dictionary) -> void:
	k = constants


func _sampled(layer: Layer, garment: Layer) -> Samples:
	var key := [layer, garment, garment.drape]
	var found: Samples = _samples.get(key)
	if found == null:
		found = _decoded(layer, garment)
	_samples.erase(key)
	_samples[key] = found
	if _samples.size() > REMEMBERED:
		_samples.erase(_samples.keys()[0])
	return found


static func _over(layers: Array, place: int) -> Array:
	return layers.slice(place + 1).filter(func(layer): return layer.mask != null)


static func _filled(count: int, value: float) -> PackedFloat32Array:
	var values := PackedFloat32Array()
	values.resize(count)
	values.fill(value)
	return values


## layers holds the body, then what it wears, innermost first. settings: classic, gap, margin, shrink and clip.
func solve(layers: Array, settings: Dictionary) -> Array:
	var results := []
	var moved: Array[TriangleMesh] = []
	var reach: float = k.paintReach
	for place in range(layers.size() - 1, -1, -1): # the outermost first
		var layer: Layer = layers[place]
		var over := _over(layers, place)
		var result := _classic(layer, over) if settings.classic else _adaptive(layers, place, settings, moved)
		if [layer.keep, layer.hide, layer.outside].any(_has_any):
			for i in layer.keep.size():
				result.offsets[i] *= 1 - layer.keep[i]
				result.clip[i] = lerpf(lerpf(result.clip[i], reach, layer.hide[i]), -reach, maxf(layer.keep[i], layer.outside[i]))
		if layer.rigid or not settings.shrink:
			result.offsets.fill(Vector3.ZERO)
		if over.is_empty() or not settings.clip:
			result.clip.fill(UNCLIPPED)
		results.push_front(result)
	return results


static func _has_any(values: PackedFloat32Array) -> bool:
	return values.count(0.0) < values.size()


static func _ramp(value: float, span: Array) -> float:
	return clampf(inverse_lerp(span[0], span[1], value), 0, 1)


## All that does not depend on the rest of the outfit.
func _decoded(layer: Layer, garment: Layer) -> Samples:
	var found := Samples.new()
	var masks := layer.sample(garment.mask)
	var drapes := layer.sample(garment.drape) if garment.drape else PackedVector3Array()
	drapes.resize(masks.size())
	var mask_low := Vector3(0, k.clipRange[0], k.ceilingRange[0])
	var mask_span := Vector3(1, k.clipRange[1], k.ceilingRange[1]) - mask_low
	var drape_low := Vector3(k.topRange[0], k.baseRange[0], k.hemRange[0])
	var drape_span := Vector3(k.topRange[1], k.baseRange[1], k.hemRange[1]) - drape_low
	var loose_range: Array = k.looseRange
	var surface_reach: Array = k.surfaceReach
	var is_cloth := layer.role == Layer.Role.GARMENT
	var deep_fade: float = k.deepFade
	var gap_fade: float = k.gapFade
	for i in masks.size():
		var raw := masks[i]
		if not drapes[i] and raw.is_equal_approx(Vector3.BACK):
			continue
		var mask := mask_low + raw * mask_span
		var drape := drape_low + drapes[i] * drape_span
		var base := minf(drape.y, mask.z)
		var limit := lerpf(mask.z, base, maxf(_ramp(layer.height[i], loose_range) if is_cloth else 0.0, 1 - raw.z * deep_fade))
		var beyond := maxf(minf(maxf(drape.z, mask.y) / drape_low.z, 1 - 2 * raw.x), 0) if is_cloth else 0.0
		found.points.append(i)
		found.mask.append(raw)
		found.beyond.append(beyond * beyond)
		found.over.append(Vector4(limit, minf((1 - raw.z) * gap_fade, 1), mask.y, drape.z))
		found.under.append(Vector3(drape.x, base, _ramp(drape.z, surface_reach)))
	return found


func _classic(layer: Layer, over: Array) -> Fitted:
	var result := Fitted.new(layer.twin.size())
	var frames := layer.frames
	var depth: float = k.classicDepth
	var threshold: float = k.classicThreshold
	result.clip.fill(-threshold)
	for garment: Layer in over:
		var samples := _sampled(layer, garment)
		var normals := layer.sample(garment.normal_map)
		for number in samples.points.bsearch(layer.twin.size()):
			var i := samples.points[number]
			var m := samples.mask[number].x
			var along := (normals[i] * 2 - Vector3.ONE) * m * depth * (1 - layer.outside[i])
			for axis in 3:
				var at := 9 * i + 3 * axis
				result.offsets[i] -= Vector3(frames[at], frames[at + 1], frames[at + 2]) * along[axis]
			result.clip[i] = maxf(result.clip[i], m - threshold)
	return result


## From each point's move, each vertex's: what a probe lacks once its corners have moved goes to them.
static func _with_probes(layer: Layer, wanted: PackedFloat32Array) -> PackedFloat32Array:
	if not _has_any(wanted):
		return wanted.slice(0, layer.twin.size())
	var twin := layer.twin
	var corners := layer.corners
	var weights := layer.weights
	var count := twin.size()
	var asked := wanted.duplicate()
	for probe in range(count, wanted.size()):
		if wanted[probe] > 0:
			var at := 3 * (probe - count)
			var shares := Vector3(weights[at], weights[at + 1], weights[at + 2])
			var own := Vector3(wanted[corners[at]], wanted[corners[at + 1]], wanted[corners[at + 2]])
			var lack := wanted[probe] - shares.dot(own)
			if lack > 0 and shares:
				var needed := own + shares * (lack / shares.length_squared())
				for c in 3:
					asked[corners[at + c]] = maxf(asked[corners[at + c]], needed[c])
	var moves := _filled(count, 0)
	for i in count:
		moves[i] = asked[twin[i]]
	return moves


## How far hair or an outside part rises to lie over a surface. It keeps some of its relief.
func _laid_over(surface: float, height: float) -> float:
	return clampf(minf(surface - height + k.keptRelief * maxf(height, 0), k.liftRamp * surface), 0, k.mostLift)


## Each sample's lift by the firm garments under this one, which then adds itself to the floors and surfaces.
func _lifts(garment: Layer, samples: Samples, gap: float, floors: PackedFloat32Array, surface: PackedFloat32Array) -> PackedFloat32Array:
	var lifts := _filled(samples.points.size(), 0)
	var firmness := 1.0 if garment.rigid else garment.firmness
	var lift_ramp: float = k.liftRamp
	var most_lift: float = 0.0 if garment.rigid else k.mostLift
	var hair_clearance: float = k.hairClearance
	for number in lifts.size():
		var i := samples.points[number]
		var under := samples.under[number]
		if floors[i] > 0:
			lifts[number] = clampf(minf(floors[i] + gap - under.y, lift_ramp * floors[i]), 0, most_lift)
			floors[i] += minf(2 * samples.mask[number].x, 1) * minf(floors[i], gap)
		var top := under.x + lifts[number]
		floors[i] = maxf(floors[i], firmness * top)
		surface[i] = maxf(surface[i], (top + hair_clearance) * under.z)
	return lifts


func _demands(layers: Array, place: int, gap: float) -> Demands:
	var layer: Layer = layers[place]
	var height := layer.height
	var highest: float = k.ceilingRange[1]
	var opening: float = k.liftOpening
	var pressed: float = 1 - k.keptExcess
	var floors := _filled(height.size(), 0)
	var surface := floors.duplicate()
	var lift := floors.duplicate()
	var wanted := floors.duplicate()
	var hidden := _filled(height.size(), k.clipRange[0])
	var hem := hidden.duplicate()
	var room := _filled(height.size(), highest)
	var looks_under := layer.role == Layer.Role.HAIR or _has_any(layer.outside)
	for index in layers.size():
		var garment: Layer = layers[index]
		if index == place and layer.role == Layer.Role.HAIR: # it lies over all that is under it, firm or not
			for i in height.size():
				lift[i] = _laid_over(surface[i], height[i])
			surface.fill(0)
		looks_under = looks_under or garment.rigid or garment.firmness > 0
		if garment.mask == null or not (looks_under or index > place):
			continue
		var samples := _sampled(layer, garment)
		var points := samples.points
		var own := gap + garment.gap
		var lifts := _lifts(garment, samples, own, floors, surface) if looks_under else _filled(points.size(), 0)
		if index == place:
			surface.fill(0)
			for number in points.size():
				lift[points[number]] = lifts[number]
		var overs := samples.over
		var beyond := samples.beyond
		for number in points.size() if index > place else 0:
			var i := points[number]
			var over := overs[number]
			room[i] = minf(room[i], over.x + lifts[number] - own * over.y + beyond[number] * maxf(height[i] + lift[i], 0))
			wanted[i] = maxf(minf(height[i] + lift[i], highest) - room[i], 0) * pressed
			hidden[i] = maxf(hidden[i], over.z - opening * lifts[number])
			hem[i] = maxf(hem[i], over.w)
	var found := Demands.new()
	found.lift = lift
	found.surface = surface
	found.hidden = hidden
	found.hem = hem
	found.room = room
	found.wanted = wanted
	return found


## How deep each point must go to lie under the moved faces too.
func _under_moved(layer: Layer, found: Demands, moved: Array[TriangleMesh], gap: float) -> PackedFloat32Array:
	var wanted := found.wanted
	var hidden := found.hidden
	var hem := found.hem
	var lift := found.lift
	var deeper := wanted.duplicate()
	var count := layer.twin.size()
	var in_sight: float = k.inSight
	var near_hem: float = k.nearHem
	var ray_start: float = k.rayStart
	for i in wanted.size():
		if hem[i] <= near_hem or hidden[i] >= in_sight:
			continue
		var depth := 0.0
		var place := Vector3.ZERO
		var way := Vector3.ZERO
		for c in 1 if i < count else 3:
			var vertex := i if i < count else layer.corners[3 * (i - count) + c]
			var weight := 1.0 if i < count else layer.weights[3 * (i - count) + c]
			depth += weight * wanted[vertex]
			place += weight * (layer.position[vertex] + layer.way[vertex] * (lift[vertex] - wanted[vertex]))
			way += weight * layer.way[vertex]
		var below := maxf(layer.height[i] + lift[i] - depth + minf(layer.beneath[i], ray_start), 0)
		if way.length() <= 0.01 or below <= -gap:
			continue
		var end := (place + way * gap) * MILLIMETRES
		for faces in moved:
			var hit := faces.intersect_segment((place - way * below) * MILLIMETRES, end)
			if hit:
				deeper[i] = maxf(deeper[i], depth + end.distance_to(hit.position) / MILLIMETRES / way.length())
	return deeper


## moved holds the faces over this layer that are not where their maps say. This layer's are added.
func _adaptive(layers: Array, place: int, settings: Dictionary, moved: Array[TriangleMesh]) -> Fitted:
	var layer: Layer = layers[place]
	var found := _demands(layers, place, settings.gap)
	var rises := _with_probes(layer, _under_moved(layer, found, moved, settings.gap) if moved else found.wanted)
	var result := Fitted.new(rises.size())
	var clip := result.clip
	var offsets := result.offsets
	var hidden := found.hidden
	var lift := found.lift
	var webs := layer.web
	var outside := layer.outside
	var margin: float = settings.margin
	var skin_sink: float = k.skinSink
	for i in rises.size():
		clip[i] = hidden[i] - margin
		# An edge from one limb to another cannot be pressed under a trouser leg, so it is cut at the hem.
		if webs[i] > 0 and found.wanted[webs[i]] > k.tear:
			clip[i] = maxf(clip[i], (found.hem[i] + found.hem[webs[i]]) / 2)
		var depth := rises[i]
		if depth > 0 or lift[i] > 0:
			var height := layer.height[i] + lift[i]
			if layer.role == Layer.Role.BODY:
				depth += minf(depth, skin_sink)
			elif layer.role == Layer.Role.HAIR:
				depth = minf(depth, maxf(hidden[i], 0) + maxf(height - k.hairClearance, 0))
			elif depth > height and found.hem[i] > k.nearHem:
				var inside: float = maxf(maxf(found.hem[i], hidden[i]), -found.room[i] - k.diveRoom) + k.diveReach
				depth = minf(depth, maxf(height + k.diveSlope * maxf(inside, 0), 0))
			var unmet := maxf(depth - maxf(height + layer.beneath[i], 0), 0)
			rises[i] = lift[i] - depth + unmet
			offsets[i] = layer.way[i] * rises[i]
			if unmet > 0:
				offsets[i] += layer.retreat[i] * _ramp(unmet, k.retreatRange)
		if outside[i] > 0:
			offsets[i] = offsets[i].lerp(layer.way[i] * maxf(_laid_over(found.surface[i], layer.height[i]), lift[i]), outside[i])
	if layer.role == Layer.Role.GARMENT and not layer.rigid and _has_any(rises):
		_add_moved(layer, rises, hidden, moved)
	if layer.rises and settings.shrink and not layer.rigid:
		_press_keys(layer, found, result)
	return result


func _add_moved(layer: Layer, rises: PackedFloat32Array, hidden: PackedFloat32Array, moved: Array[TriangleMesh]) -> void:
	var corners := PackedVector3Array()
	var triangles := layer.triangles
	var still: float = k.still
	var in_sight: float = k.inSight
	for at in range(0, triangles.size(), 3):
		var a := triangles[at]
		var b := triangles[at + 1]
		var c := triangles[at + 2]
		if hidden[a] < in_sight or hidden[b] < in_sight or hidden[c] < in_sight:
			if absf(rises[a]) > still or absf(rises[b]) > still or absf(rises[c]) > still:
				for vertex: int in [a, b, c]:
					corners.append((layer.position[vertex] + layer.way[vertex] * rises[vertex]) * MILLIMETRES)
	var faces := TriangleMesh.new()
	if corners and faces.create_from_faces(corners):
		moved.append(faces)


## Add a hair offset to a layer's result. Under a hat, hair rises only as far as it has room.
func raise(layer: Layer, above: Array, settings: Dictionary, offset: float, result: Fitted) -> void:
	var rises := _filled(result.clip.size(), offset)
	for garment: Layer in _over(above, -1):
		var samples := _sampled(layer, garment)
		for number in samples.points.bsearch(rises.size()):
			var i := samples.points[number]
			var ceiling := samples.mask[number].z
			var room: float = lerpf(k.ceilingRange[0], k.ceilingRange[1], ceiling) - settings.gap - garment.gap
			room -= minf(layer.height[i], k.ceilingRange[1])
			var open: float = 1 - minf((1 - ceiling) * k.gapFade, 1)
			rises[i] = minf(rises[i], maxf(room, 0) * HAIR_ROOM + open * absf(offset))
	for i in rises.size():
		var at := 8 * i + (0 if offset < 0 else 4)
		var slide := layer.slides.slice(at, at + 4) if layer.slides else PackedFloat32Array([0, signf(offset), 0, INF])
		result.offsets[i] += Vector3(slide[0], slide[1], slide[2]) * minf(absf(rises[i]), slide[3])


## What a shape key lifts through the garments above is pressed back. Keep is applied to the offsets later.
func _press_keys(layer: Layer, found: Demands, result: Fitted) -> void:
	var width := layer.rising_keys.size() + 1
	var highest: float = k.ceilingRange[1]
	var rises := layer.rises
	var morphs := layer.rising_keys.map(func(_key): return Fitted.new(result.clip.size()).offsets)
	for i in result.clip.size():
		var base := rises[width * i] - maxf(found.room[i] - minf(layer.height[i] + found.lift[i], highest), 0)
		if base > 0:
			result.offsets[i] -= layer.way[i] * base * (1 - layer.outside[i])
		for key in range(1, width):
			var excess := maxf(base + rises[width * i + key], 0) - maxf(base, 0)
			if excess:
				morphs[key - 1][i] = layer.way[i] * -excess * (1 - layer.keep[i]) * (1 - layer.outside[i])
	for key in morphs.size():
		if morphs[key].count(Vector3.ZERO) < result.clip.size():
			result.morphs[layer.rising_keys[key]] = morphs[key]
