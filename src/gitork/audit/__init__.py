"""Checking that what git holds is what the gate let through."""
