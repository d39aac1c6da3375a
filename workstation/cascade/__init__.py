"""Cascade windows and the segments made of them."""
