"""Hair carried from one head to another."""
