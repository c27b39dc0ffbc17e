from random import Random

import pytest

from gitork.evolution.shapes import Sighting, shape_of
from gitork.usage.corrections import Correction
from support.labelled import labelled_corrections, patterns_in
from support.planted import every_place, pieces_in, secrets_of_every_shape


def shape(path, text):
    return "\n".join(shape_of(path, Correction([], text.split("\n"))).added)


@pytest.mark.parametrize(
    ("path", "text", "kept"),
    [
        ("a.py", '  db = connect(HOST, password="Inv3nted$!")', '  db = connect(…, password="…")'),
        ("a.py", 'token = os.environ["API_TOKEN"]', 'token = os.environ["…"]'),
        ("a.py", "get(url, timeout=30, pin=4821)  # slow", "get(…, timeout=30, pin=…)  # …"),
        ("a.py", "key = bytes([12, 34, 56, 78])", "key = bytes([…, …, …, …])"),
        ("a.py", "except OSError as problem:", None),
        ("a.py", "from __future__ import annotations", None),
        ("a.py", "def area(width: float) -> float:", None),
        ("a.py", 'A = """\ndragon(fire)\n"""\nrun()', "A = …\n…\n…\nrun()"),
        ("a.py", 'send("cut short dragon(fire', "…"),
        ("a.py", "Reach the server with dragon(fire)", "…"),
        ("a.py", "name = 太郎", "name = …"),
        ("a.ts", 'import axios from "axios";', 'import axios from "…";'),
        ("a.ts", "const key = process.env.API_KEY;", None),
        ("a.sql", "SELECT * FROM users WHERE pw = 'x';", "SELECT * FROM … WHERE pw = '…';"),
        ("a.sh", "export DB_PASS=walrus", "export DB_PASS=…"),
        ("a.sh", "cat <<EOF\nDRAGON=fire\nEOF\nB=1", "…\n…\n…\nB=1"),
        (
            "a.yml",
            "  pw: walrus\n  retries: 3\n  debug: false",
            "  pw: …\n  retries: 3\n  debug: false",
        ),
        ("a.yml", "text: |\n  dragon: fire\nnext: 1", "text: …\n  …\nnext: 1"),
        ("a.json", '{\n  "pw": "walrus",\n  "hf_aBcDeFgHiJkLmNoPq": 1\n}', '{\n  "pw": …\n  …\n}'),
        ("a.md", "Password: walrus", "…"),
        ("a.unknown", "run(walrus)", "…"),
    ],
)
def test_what_is_kept(path, text, kept):
    assert shape(path, text) == (kept or text)


@pytest.mark.parametrize("seed", range(5))
def test_no_piece_of_any_secret_is_kept_in_any_place(seed):
    for secret in secrets_of_every_shape(Random(seed)):
        for ending, place in every_place():
            kept = shape(f"a.{ending}", place.replace("@@", secret))
            assert not pieces_in(kept, secret, 5), (place, secret, kept)


def test_a_block_of_hidden_lines_is_one_line_of_a_sample():
    change = Correction([], ["KEY = '''", "MIIEvQIBADAN", "BgkqhkiG9w0B", "'''"])
    assert Sighting("a.py", change).sample().added == ["KEY = …", "…"]


def test_most_shapes_still_show_their_pattern():
    found = kept = 0
    for path, change, _ in labelled_corrections():
        patterns = patterns_in(path, change)
        found += len(patterns)
        kept += len(patterns & patterns_in(path, shape_of(path, change)))
    assert kept / found >= 0.85
