"""Files to pixels and geometry."""
