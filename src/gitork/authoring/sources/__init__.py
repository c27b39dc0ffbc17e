"""The files that people already keep cases in, a module for each format."""
