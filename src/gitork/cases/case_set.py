"""A holdout or the practice cases, loaded with their files and their rubric."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gitork.backends.protocol import File, Repository, Rival, Task
from gitork.backends.quoting import text_bytes
from gitork.backends.workspace_git import Layer, build_repository, laid_out
from gitork.cases.case import Case, CaseFile, read_cases
from gitork.cases.keys import misspelling_of
from gitork.cases.mocks import read_mock_file
from gitork.cases.placements import Entry, layers_of
from gitork.cases.rubric import DEFAULT_RUBRIC, Rubric
from gitork.errors import FileError
from gitork.reading.json import digest, read_model
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import read_checked_out
from gitork.rule.scores import Policy
from gitork.skills.layout import EVALS, HOLDOUT, MOCKS, Skill
from gitork.skills.seal import Seal, no_worse_test_of
from gitork.skills.untracked import require_not_left_out
from gitork.text import some


@dataclass(frozen=True)
class CaseSet:
    """Cases that are ready to run: a holdout in its fixed order, or the practice cases."""

    seal: Seal
    cases: list[Case]
    rubric: Rubric
    files: dict[str, File]  # that cases attach, by their path in the skill
    unused_keys: set[str]
    lines: Sequence[bytes] = ()  # of a holdout's file
    is_holdout: bool = False
    is_seal_intact: bool = False  # whether these are exactly the cases that `seal` covers
    folders: dict[str, list[str]] = field(default_factory=dict)  # attached, with their files' paths
    rivals: tuple[Rival, ...] = ()  # that trigger cases offer beside the skill
    withheld: tuple[str, ...] = ()  # sealed tools that this runner has no use for
    # Both by a case's `files`, once they have been worked out.
    _placed: dict[tuple[Entry, ...], tuple[File, ...]] = field(default_factory=dict)
    _repositories: dict[tuple[Entry, ...], Repository | None] = field(default_factory=dict)
    _git_files: dict[File, File] = field(default_factory=dict)  # which cases often have in common

    @property
    def policy(self) -> Policy:
        return Policy(
            margin=self.seal.margin,
            weights=self.rubric.weights,
            min_pass=self.seal.min_pass,
            blockers=self.rubric.blockers,
            evidence=self.seal.evidence,
            no_worse_test=no_worse_test_of(self.seal),
        )

    @property
    def needs_judge(self) -> bool:
        return any(case.is_judged for case in self.cases)

    @property
    def needs_an_agent(self) -> bool:
        """Whether a case is about the files that a run leaves, or the tools that it calls."""
        return any(
            case.needs_tool_calls or any(check.needs_an_agent for check in case.checks)
            for case in self.cases
        )

    @property
    def has_triggers(self) -> bool:
        return any(case.should_trigger is not None for case in self.cases)

    @property
    def invokes_the_skill(self) -> bool:
        """Cases that only ask whether it triggers do not."""
        return any(case.is_run for case in self.cases)

    @property
    def tools(self) -> list[str]:
        """That the runs of these cases get."""
        return self._given_tools if self.invokes_the_skill else []

    @property
    def _given_tools(self) -> list[str]:
        return [tool for tool in self.seal.tools if tool not in self.withheld]

    def task(self, case: Case) -> Task:
        return Task(
            case.prompt,
            self.placed_files(case),
            tuple(self._given_tools),
            repository=self._repository(case),
            rivals=() if case.should_trigger is None else self.rivals,
            script=case.script,
            mocks=case.mock_tools,
        )

    def paths_of(self, case: Case) -> list[str]:
        """In the skill, of every file that the case attaches."""
        return [path for source in case.sources for path in self._paths_at(source)]

    def hashes_of(self, case: Case, hashes: Mapping[str, str]) -> list[object]:
        """What identifies the case's files. A folder's files count by their names too."""
        return [
            {path: hashes[path] for path in self.folders[source]}
            if source in self.folders
            else hashes[source]
            for source in case.sources
        ]

    def placed_files(self, case: Case) -> tuple[File, ...]:
        """The case's files at their paths in the workspace."""
        if case.files not in self._placed:
            self._placed[case.files] = laid_out(self._layers(case))
        return self._placed[case.files]

    def _paths_at(self, source: str) -> list[str]:
        return self.folders.get(source, [source])

    def _layers(self, case: Case) -> list[Layer]:
        attached = {
            source: [self.files[path] for path in self._paths_at(source)] for source in case.sources
        }
        return layers_of(case.files, attached)

    def _repository(self, case: Case) -> Repository | None:
        if case.files not in self._repositories:
            layers, repository = self._layers(case), None
            if any(layer.needs_git for layer in layers):
                built = build_repository(layers)
                shared = (self._git_files.setdefault(file, file) for file in built.files)
                repository = replace(built, files=tuple(shared))
            self._repositories[case.files] = repository
        return self._repositories[case.files]

    def task_bytes(self) -> list[int]:
        """How much text each case gives a runner: its prompt, its files and any rivals."""
        sizes = {path: text_bytes([file]) for path, file in self.files.items()}
        rivals = sum(len(text.encode()) for rival in self.rivals for text in vars(rival).values())
        return [
            len(case.prompt.encode())
            + (0 if case.should_trigger is None else rivals)
            + sum(sizes[path] for path in self.paths_of(case))
            for case in self.cases
        ]


def load_holdout(
    repo: Repo, tree: Tree, skill: Skill, seal: Seal, *, is_seal_intact: bool = False
) -> CaseSet:
    path = skill.file(HOLDOUT)
    source = _read(repo, tree, skill, [HOLDOUT])[HOLDOUT].data
    loaded = load_cases(repo, tree, skill, seal, read_cases(source, path), path)
    by_id = {case.id: case for case in _with_shared_mocks(repo, tree, skill, loaded.cases)}
    cases = [by_id[case_id] for case_id in reading_order(seal.digest, by_id)]
    lines = source.split(b"\n")
    return replace(loaded, cases=cases, lines=lines, is_holdout=True, is_seal_intact=is_seal_intact)


def _with_shared_mocks(repo: Repo, tree: Tree, skill: Skill, cases: list[Case]) -> list[Case]:
    """Practice cases never get these, since a drafter sees their runs."""
    if not tree.entry(skill.file(MOCKS)):
        return cases
    shared = read_mock_file(_read(repo, tree, skill, [MOCKS])[MOCKS].data, skill.file(MOCKS))
    return [case.with_mocks(shared) for case in cases]


def load_cases(
    repo: Repo, tree: Tree, skill: Skill, seal: Seal, read: CaseFile, path: str
) -> CaseSet:
    """Gives the cases from `path` their files and their rubric."""
    rubric = DEFAULT_RUBRIC
    if seal.rubric_file:
        data = _read(repo, tree, skill, [seal.rubric_file])[seal.rubric_file].data
        rubric = read_model(Rubric, data, skill.file(seal.rubric_file))
    weights, folders = rubric.weights, {}
    for case in read.cases:
        for attached in case.sources:
            if attached in (HOLDOUT, EVALS):
                raise FileError(path, case.line, f"{skill.file(HOLDOUT)} cannot be a case's file")
            if attached == MOCKS:
                raise FileError(path, case.line, f"{skill.file(MOCKS)} cannot be a case's file")
            if attached in folders:
                continue
            if folder := tree.subtree(skill.file(attached)):
                folders[attached] = list(folder.files(attached))
            elif not ((entry := tree.entry(skill.file(attached))) and entry.is_file):
                require_not_left_out(repo, skill.file(attached))
                problem = f"{skill.file(attached)} is missing, ignored by git, or not a plain file"
                raise FileError(path, case.line, problem)
        if case.should_trigger is not None and skill.kind == "instructions":
            problem = f"{skill.shown_path} is always loaded, so should_trigger cannot apply"
            raise FileError(path, case.line, problem)
        if seal.rubric_file:
            _require_known_dimensions(case, list(weights), path)
        if not any(weights[name] for name in rubric.dimensions_for(case)):
            raise FileError(path, case.line, "every dimension of this case has the weight 0")
    sources = {source for case in read.cases for source in case.sources}
    paths = {each for source in sources for each in folders.get(source, [source])}
    files = _read(repo, tree, skill, list(paths))
    case_set = CaseSet(seal, read.cases, rubric, files, read.unused_keys, folders=folders)
    for case in read.cases:
        try:
            case_set.placed_files(case)
        except ValueError as error:
            raise FileError(path, case.line, f"files: {error}") from None
    return case_set


def _require_known_dimensions(case: Case, known: list[str], path: str) -> None:
    """A name that the rubric lacks is let by beside one that it has, unless it looks misspelt."""
    unknown = [name for name in case.dimensions if name not in known]
    for name in unknown:
        problem = f"the rubric has no dimension {name}"
        if meant := misspelling_of(name, (each for each in known if each not in case.dimensions)):
            raise FileError(path, case.line, f"{problem}; did you mean {meant}?")
        if len(unknown) == len(case.dimensions):
            raise FileError(path, case.line, problem, f"name one of {some(known)}")


def reading_order(seal: str, case_ids: Iterable[str]) -> list[str]:
    """The cases' ids, shuffled, because an early rejection reads only the first of them.

    The seal fixes the order, so every challenger meets the cases that the champion has run.
    """
    return sorted(case_ids, key=lambda case_id: digest([seal, case_id]))


def _read(repo: Repo, tree: Tree, skill: Skill, paths: list[str]) -> dict[str, File]:
    entries = {}
    for path in map(skill.file, paths):
        if not ((entry := tree.entry(path)) and entry.is_file):
            raise FileError(path, None, "is missing, ignored by git, or not a plain file")
        entries[path] = entry
    data = read_checked_out(repo, entries) if entries else {}
    return {path: _file(path, data[skill.file(path)]) for path in paths}


def _file(path: str, data: bytes) -> File:
    """A file is executable if it starts with `#!`. The seal does not cover its git mode."""
    return File(path, data, "executable" if data.startswith(b"#!") else "plain")
