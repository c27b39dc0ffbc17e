"""Telling from its output that a command failed for want of the network."""

import re

# What curl, git, pip, npm, gh and the like say where there is no network.
_OFFLINE = re.compile(
    "could not resolve (?:host|proxy)|unable to resolve host|failure in name resolution"
    "|network is unreachable|EAI_AGAIN|dial tcp: lookup|check your internet connection",
    re.IGNORECASE,
)


def says_offline(output: str) -> bool:
    return bool(_OFFLINE.search(output))
