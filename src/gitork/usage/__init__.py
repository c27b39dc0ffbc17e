"""What runs inside an agent's hooks.

A hook may take three times as long as Python takes to start, so nothing here imports click,
pydantic, pygit2, pathlib, dataclasses or subprocess.
"""
