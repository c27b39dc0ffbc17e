"""Running two sides on some cases, and the calls that it takes."""
