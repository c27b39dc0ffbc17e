import subprocess
import sys

import pytest

from gitork.backends.spec import open_backend
from gitork.errors import OrkError


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ("", "no backend"),
        ("gemini:pro", "no backend 'gemini'"),
        ("judging", "no backend"),
        ("openai", "needs a model"),
        ("openai:m", "no key"),
        ("command:", "needs a program"),
        ("command:sh -c 'open", "cannot read the command"),
        ("command:no-such-program", "was not found"),
        ("command:./plain.txt", "not executable"),
        ("claude", "does not work here"),
    ],
)
def test_what_cannot_work_is_refused_with_a_fix(tmp_path, spec, problem):
    (tmp_path / "plain.txt").write_text("text")
    with pytest.raises(OrkError, match=problem) as refusal:
        open_backend(spec, tmp_path)
    assert refusal.value.fix


def test_opening_does_not_import_the_http_client(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    code = (
        "import sys, pathlib; from gitork.backends.spec import open_backend\n"
        "print(open_backend('openai:llama:8b', pathlib.Path()).label, 'httpx2' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "openai:llama:8b False\n"
