"""What the disc reader says at each cell of its grid. The network, its lessons and its users share these names."""

STRIDE = 4
USUAL_DIAMETER_PX = 28
"""Strings are scaled until their discs are about this wide."""

MEASURES = ("x", "y", "diameter", "pitch", "cos", "sin")
"""Of the nearest disc, in input pixels. An axis has no sense, so the cosine and sine are of twice its angle."""

SCORES = ("axis", "disc", "bare", "hidden", "doubled", "rod", "glass", "capped")
"""Whether the cell is on a string's axis, at a disc's place, and at a bare cap's. The rest hold on an axis only: a gap
would not show here; another chain lies right behind this one; it is a composite rod; it is glass; its caps are
on the left of their shells. That last is only taught, since it tells at which end one cap too many is a gap."""
