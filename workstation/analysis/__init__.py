"""An image in, findings out."""
