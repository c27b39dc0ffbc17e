"""Telling what is the holdout's among the practice cases, and in what their runs say."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gitork.authoring.likeness import Lookalikes, request_of
from gitork.backends.quoting import is_text
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.holdout_text import HoldoutText
from gitork.cases.leaks import texts_of
from gitork.reading.json import sha256
from gitork.text import words

_MOST_RELATIVES = 2  # a case that is like more is one of a series, and what differs is the case
_SHORTEST_TELLING_TEXT = 40  # characters


def in_the_holdout(practice: CaseSet, holdout: CaseSet) -> set[int]:
    """The positions of the practice cases that are the holdout's, or nearly the same as one."""
    ours, theirs = _requests(practice), _requests(holdout)
    held = set(map(request_of, theirs))
    same = {at for at, request in enumerate(ours) if request_of(request) in held}
    lookalikes = Lookalikes(theirs)
    alike = [(at, other) for at, request in enumerate(ours) for other in lookalikes.like(request)]
    return same | _apart_from_series(alike) | _apart_from_series(list(_quoting(practice, holdout)))


def holdouts_own_text(
    holdouts: Sequence[CaseSet], practice: CaseSet, skill_texts: Iterable[str]
) -> HoldoutText:
    """What only a holdout says. A file that it attaches is its own, whoever else attaches that."""
    held_files = {file.data for each in holdouts for file in each.files.values() if is_text(file)}
    held = [text.encode() for holdout in holdouts for text in _all_texts(holdout)]
    # As a run prints the file, short fields make one passage.
    held += [line for holdout in holdouts for line in holdout.lines]
    known = [text.encode() for text in (*skill_texts, *_all_texts(practice))]
    attached = {practice.files[path] for case in practice.cases for path in practice.paths_of(case)}
    known += sorted({file.data for file in attached if is_text(file)} - held_files)
    return HoldoutText(b"\n".join([*held, *sorted(held_files)]), b"\n".join(known))


def wording(text: str) -> str:
    """Without case, punctuation or layout."""
    return f" {' '.join(words(text))} "


def _requests(case_set: CaseSet) -> list[Case]:
    """Each case as no more than the words that lead up to its answer, and its files' contents."""
    requests = []
    for case in case_set.cases:
        said = [*(message.content for message in case.earlier_messages), case.prompt]
        files = tuple(sorted(sha256(case_set.files[path].data) for path in case_set.paths_of(case)))
        requests.append(Case.model_construct(prompt=wording(" ".join(said)), files=files))
    return requests


def _quoting(practice: CaseSet, holdout: CaseSet) -> Iterator[tuple[int, int]]:
    """Each practice case that has a whole message or answer of a holdout's case, with that case."""
    ours = [wording(" ".join(_messages_and_answer(case))) for case in practice.cases]
    for other, case in enumerate(holdout.cases):
        texts = map(wording, _messages_and_answer(case))
        telling = [text for text in texts if len(text) > _SHORTEST_TELLING_TEXT]
        yield from ((at, other) for at, own in enumerate(ours) if any(t in own for t in telling))


def _apart_from_series(pairs: list[tuple[int, int]]) -> set[int]:
    ours, theirs = Counter(at for at, _ in pairs), Counter(other for _, other in pairs)
    return {at for at, other in pairs if max(ours[at], theirs[other]) <= _MOST_RELATIVES}


def _messages_and_answer(case: Case) -> list[str]:
    earlier = [message.content for message in case.earlier_messages]
    return [*earlier, case.prompt, *case.later_messages, case.expected_output or ""]


def _all_texts(case_set: CaseSet) -> Iterator[str]:
    texts = (text for case in case_set.cases for text in texts_of(case))
    results = (r.result for c in case_set.cases for mock in c.mock_tools for r in mock.results)
    return iter(dict.fromkeys([*texts, *results]))
