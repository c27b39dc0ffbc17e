"""Briefs for another agent, and the reports that come back."""
