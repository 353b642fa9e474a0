"""Labelled photos in; trained, scored and exported models out."""
