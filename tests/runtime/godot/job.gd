# The job and its answer are the files named last on the command line.
extends SceneTree

var job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))


func _initialize() -> void:
	await process_frame
	var answer: Variant = await call("work")
	FileAccess.open(OS.get_cmdline_user_args()[1], FileAccess.WRITE).store_string(JSON.stringify(answer))
	quit()
