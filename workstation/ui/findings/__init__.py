"""The open study's findings, on the right of the window."""
