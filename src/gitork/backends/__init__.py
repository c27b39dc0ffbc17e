"""Programs and models that run a skill or grade its output."""
