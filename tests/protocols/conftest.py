import pytest

from support.decisions import two_decisions


@pytest.fixture
def decided(prepared):
    """DEC-0001 (SQLite) and DEC-0002 (no mobile app), on main."""
    return prepared(two_decisions)


@pytest.fixture
def memory(tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    return folder


@pytest.fixture
def remember(memory):
    def write(name, description="A lesson", body="Text.\n", folder=memory, **metadata):
        values = "".join(f"  {k}: {v}\n" for k, v in ({"type": "feedback"} | metadata).items())
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}.md"
        path.write_text(
            f"---\nname: {name}\ndescription: {description}\nmetadata: \n{values}---\n{body}"
        )
        return path

    return write
