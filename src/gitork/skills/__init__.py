"""Skills, their content and their versions."""
