"""The stages that run the four published methods."""
