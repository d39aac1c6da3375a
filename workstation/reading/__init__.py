"""The reader's workflow, without Qt."""
