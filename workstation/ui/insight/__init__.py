"""What the decisions add up to: the audit, learning, and similar findings."""
