# Answers the worst error in each case: with nothing broken, then with each term broken in turn.
extends "job.gd"

const Fit := preload("addons/digifit/fit.gd")
const Layer := preload("addons/digifit/layer.gd")


func layer_of(json: Dictionary) -> Layer:
	var layer := Layer.new()
	for key: String in json:
		var value: Variant = json[key]
		if key == "role":
			layer.role = Layer.Role[value]
		elif value is Dictionary and value.has("bytes"):
			var planes := PackedByteArray()
			for c in 3:
				for at in range(c, value.bytes.size(), 3):
					planes.append(value.bytes[at])
			layer.set(key, Image.create_from_data(value.width, 3 * value.height, false, Image.FORMAT_L8, planes))
		elif value is float or value is bool:
			layer.set(key, value)
	layer.set_columns(json.merged({"position": json.rest}))
	layer.slides = json.get("slides", [])
	layer.rising_keys = json.get("risingKeys", [])
	return layer


func work() -> Array:
	var errors := range(job.terms + 1).map(func(_term): return [])
	for case: Dictionary in job.cases:
		var layers: Array = case.layers.map(layer_of)
		for term in errors.size():
			if term > 0 and errors[term] and errors[term][-1] > job.tolerance:
				continue # it is caught already
			Fit.broken = term
			var fit := Fit.new(job.constants)
			var results := fit.solve(layers, case.settings)
			var worst := 0.0
			for place in layers.size():
				var result: Fit.Fitted = results[place]
				var expected: Dictionary = case.layers[place].expected
				if case.layers[place].has("offset"):
					fit.raise(layers[place], layers.slice(place + 1), case.settings, case.layers[place].offset, result)
				var found := result.offsets.to_byte_array().to_float32_array() + result.clip
				for key: String in layers[place].rising_keys:
					found += result.morphs.get(key, Fit.Fitted.new(result.clip.size()).offsets).to_byte_array().to_float32_array()
				var wanted: Array = expected.offsets + expected.clip + expected.get("morphs", [])
				for i in wanted.size():
					worst = maxf(worst, absf(found[i] - wanted[i]) if is_finite(found[i]) else 1.0)
			errors[term].append(worst)
	return errors
