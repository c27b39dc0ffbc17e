import pytest

from gitork.backends.answers import with_messages
from gitork.backends.protocol import Reply, Task
from gitork.cases.checks import Check


@pytest.mark.parametrize(
    ("messages", "kind", "value", "passes"),
    [
        (["Lima", "Done."], "contains", "Lima", True),
        (["Lima", "Done."], "equals", "Lima", True),
        (["Lima", "Done."], "not_contains", "Lima", False),
        (["Lima", "Done."], "regex", r"(?s)\A(?!.*Lima)", False),
        (["ファイルを確認します。", '{"a": 1}'], "json", {"a": 1}, True),
        (["Reading the diff.", "fix: a typo"], "regex", "^fix: .*$", True),
        (["Reading.", "A line that is far too long."], "regex", "^.{1,10}$", False),
        (["Let me look for Lima.", "Cusco"], "contains", "Lima", False),
    ],
)
def test_checks_on_an_agent_that_spoke_more_than_once(messages, kind, value, passes):
    run = with_messages(Reply("", "m"), messages)
    assert Check(type=kind, value=value).passes(Task("Go."), run) == passes
