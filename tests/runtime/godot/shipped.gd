# Run in an exported pack: answers what is on after a change, or the error.
extends "job.gd"


func work() -> Variant:
	var example: Node = load(job.scene).instantiate()
	root.add_child(example)
	var wardrobe: DigiFitWardrobe = example.get_node("Character/DigiFitWardrobe")
	return wardrobe.worn if not wardrobe.error and wardrobe.wear_outfit(job.outfit) else wardrobe.error
