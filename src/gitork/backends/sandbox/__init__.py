"""Confining what a skill runs: an agent's shell, command checks and a command runner."""
