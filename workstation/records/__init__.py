"""The patient database and the image archive."""
