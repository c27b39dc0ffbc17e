"""The append-only history of records in refs/notes/ork."""
