"""The maths of cutting a character down: its seams, its atlas, and keeping its layers apart."""
