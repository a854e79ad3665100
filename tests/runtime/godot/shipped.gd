# Run in an exported pack: answers what is on after a change, or the error.
extends "job.gd"


func work() -> Array:
	return job.keys().map(func(scene):
		var example: Node = load(scene).instantiate()
		root.add_child(example)
		var wardrobe: DigiFitWardrobe = example.get_node("Character/DigiFitWardrobe")
		if job[scene]:
			wardrobe.wear_outfit(job[scene])
		return wardrobe.error if wardrobe.error else wardrobe.worn)
