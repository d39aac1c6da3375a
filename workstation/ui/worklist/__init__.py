"""The list of studies, on the left of the window."""
