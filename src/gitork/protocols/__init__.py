"""The working protocols: decisions, learnings, handoffs and head counts."""
