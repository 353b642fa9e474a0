"""How wrong a network's raw maps are, given the labels."""
