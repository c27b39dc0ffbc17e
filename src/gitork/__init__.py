"""Make each change to an agent skill earn its version."""
