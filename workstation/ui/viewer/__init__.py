"""The images on screen: hanging, overlays and tools. `viewer.Viewer` is the way in."""
