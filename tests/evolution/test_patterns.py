import pytest

from gitork.errors import OrkError
from gitork.evolution.analysis import report
from gitork.evolution.named_patterns import BUILT_IN
from gitork.repo.git import Repo
from support.agent import OUTPUT, PAGINATED
from support.labelled import labelled_corrections, patterns_in, score


def suggested(agent):
    """The report works from what it remembers, and must agree."""
    ids = [suggestion.id for suggestion in agent.analysis().suggestions]
    assert [each.id for each in report(Repo(agent.repo.root))[0].suggestions] == ids
    return ids


def test_precision_and_recall_of_each_pattern():
    right, wrong, missed = score()
    for name in (pattern.name for pattern in BUILT_IN):
        assert right[name] / (right[name] + wrong[name]) >= 0.9, name
        assert right[name] / (right[name] + missed[name]) >= 0.8, name


def test_prose_shows_no_pattern():
    prose = [(path, change) for path, change, _ in labelled_corrections() if path.endswith(".md")]
    assert len(prose) > 5
    assert not any(patterns_in(*each) for each in prose)


def test_a_suggestion_needs_five_uses_and_seventy_percent(agent):
    agent.uses(4, PAGINATED)
    assert suggested(agent) == []
    agent.uses(1)
    assert suggested(agent) == ["add_pagination"]
    agent.uses(2)
    assert suggested(agent) == []
    agent.uses(3, PAGINATED)
    (pattern,) = agent.analysis().patterns
    assert (pattern.status, pattern.frequency, pattern.confidence) == ("suggested", 0.7, 0.35)


def test_confidence_is_high_from_085(agent):
    agent.uses(16, PAGINATED)
    assert not agent.analysis().patterns[0].high
    agent.uses(1, PAGINATED)
    assert agent.analysis().patterns[0].high


def test_a_pattern_counts_once_a_use_and_only_on_changed_lines(agent):
    text = "@retry(3)\n" + OUTPUT
    agent.uses(1, f"log.info('a')\n{text}log.info('b')\n", text)
    assert [(p.id, p.count) for p in agent.analysis().patterns] == [("add_logging", 1)]


def test_code_that_moves_shows_no_pattern(agent):
    agent.uses(1, OUTPUT + "logger.info('a')\n", "logger.info('listed')\n" + OUTPUT)
    assert agent.analysis().patterns == []


def test_output_that_is_thrown_away_suggests_nothing(agent):
    agent.uses(5, "")
    assert suggested(agent) == []


def test_the_same_replacement_in_different_lines(agent):
    for n in range(5):
        agent.uses(
            1, f"n = {n}\npage_{n} = httpx.get(url_{n})\n", f"page_{n} = requests.get(url_{n})\n"
        )
    (suggestion,) = agent.analysis().suggestions
    assert suggestion.instruction == "Write `httpx` instead of `requests`."


def test_what_only_comes_with_another_finding_is_none(agent):
    agent.uses(
        5, "import functools\n\nLIMIT = 1\n@functools.cache\n" + OUTPUT, "LIMIT = 1\n" + OUTPUT
    )
    assert [pattern.id for pattern in agent.analysis().patterns] == ["add_caching"]


def test_different_lines_that_become_the_same_line(agent):
    for n in range(5):
        agent.uses(1, "timeout = 30\n", f"timeout = {n}\n")
    assert [s.instruction for s in agent.analysis().suggestions] == [
        "Include the line `timeout = 30`."
    ]


def test_a_block_that_is_always_added_is_one_suggestion(agent):
    agent.uses(5, f"import audit\n# ライセンス\naudit.start('x')\n{OUTPUT}")
    (suggestion,) = agent.analysis().suggestions
    assert suggestion.instruction == (
        "Include the line `import audit`. Include a line like `audit.start('…')`."
    )


def test_a_teams_patterns_and_thresholds(agent, repo):
    agent.uses(2, OUTPUT + "title = gettext('Users')\n")
    assert suggested(agent) == []
    repo.write(
        ".orkconfig",
        '[ork]\nminUses = 2\nminFrequency = 90%\n[pattern "add_i18n"]\n'
        'added = "\\bgettext\\\\("\ninstruction = Translate every label.\n',
    )
    assert suggested(agent) == ["add_i18n"]
    assert agent.analysis().suggestions[0].instruction == "Translate every label."


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("[ork]\nminUses = few", "ork.minUses is 'few'"),
        ("[ork]\nminFrequency = 70", "such as 0.7 or 70%"),
        ('[pattern "x"]\nadded = (', "not a regular expression"),
        ('[pattern "x"]\nregex = a', "needs `added` or `removed`"),
        ('[pattern "x"]\nadded = ^(a|aa)+$', "takes too long"),
    ],
)
def test_bad_settings_are_named(agent, repo, setting, complaint):
    agent.uses(1, OUTPUT + "a" * 80 + "!\n")
    repo.write(".orkconfig", setting)
    with pytest.raises(OrkError, match=complaint):
        agent.analysis()
