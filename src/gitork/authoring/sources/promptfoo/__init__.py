"""promptfoo's tests, read as promptfoo reads them. The skill stands where its provider stood."""
