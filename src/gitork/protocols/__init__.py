"""The working protocols: decisions, lessons, handoffs and tallies."""
