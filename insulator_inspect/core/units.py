"""Conversions that several packages share."""

SECOND_NS = 10**9

PLANE_95, LINE_95 = 2.448, 1.96
"""How many standard deviations hold 95% of a round error in the plane, and of an error along a line."""
