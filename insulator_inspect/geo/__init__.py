"""Cameras, poses, geodesy and towers: from pixels to places."""
