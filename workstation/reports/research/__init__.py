"""The de-identified export."""
