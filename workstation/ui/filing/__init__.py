"""Getting studies in, putting them right, and keeping them."""
