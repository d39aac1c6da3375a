"""The four published methods, as recipes."""
