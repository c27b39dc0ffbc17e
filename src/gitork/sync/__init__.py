"""Sharing the ledger, the versions and their tags with remotes."""
