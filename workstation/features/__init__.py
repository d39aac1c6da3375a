"""Descriptors of an image or a lesion."""
