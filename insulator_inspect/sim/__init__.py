"""A rendered power line with known truth, offered as a flight and as training pictures."""
