"""What any add-on might need: version differences, arrays, shape keys, node groups, a scratch scene."""
