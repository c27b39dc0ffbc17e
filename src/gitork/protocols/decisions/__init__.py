"""Decision records: tracked files, and the chain of commits derived from them."""
