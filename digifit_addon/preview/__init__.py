"""The live fit: node groups, modifiers, the clip group, drivers and their wiring."""
