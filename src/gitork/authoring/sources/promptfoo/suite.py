"""From one promptfoo test to its cases: one for each template and each combination of variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, Unportable, listed, mapping
from gitork.authoring.sources.promptfoo.assertions import add_assertion, changes_the_reply
from gitork.authoring.sources.promptfoo.files import SCHEME, Files, is_reference
from gitork.authoring.sources.promptfoo.javascript import loaded, printed
from gitork.authoring.sources.promptfoo.prompts import Prompt, request_in
from gitork.authoring.sources.promptfoo.providers import read_providers, review_providers
from gitork.authoring.sources.promptfoo.templates import Templates
from gitork.authoring.sources.promptfoo.variables import (
    Variables,
    combinations,
    names_in,
    placeholders_in,
)
from gitork.authoring.sources.yaml_files import CUT_SHORT, has_text_cut_short
from gitork.cases.keys import plain_key
from gitork.errors import FileError, OrkError
from gitork.reading.json import digest
from gitork.size_limits import CASES

_ANSWER = re.compile(r"(reference|groundtruth|ideal|gold|correct).*|answer")
_REQUEST = re.compile(r"(user)?(prompt|input|question|query|request|message|task)")
_DEFAULT_PROMPT = Prompt("{{prompt}}")  # of a configuration that has none
_UNDERSTOOD_KEYS = ("description", "vars", "assert", "options", "metadata", "prompts")
_UNDERSTOOD_OPTIONS = (
    "prefix",
    "suffix",
    "disableVarExpansion",
    "disableDefaultAsserts",
    "rubricPrompt",
)
_CODE_OPTIONS = ("transform", "postprocess", "transformVars")


@dataclass
class Suite:
    """What a configuration says of all its tests. Tests that come alone have an empty one."""

    files: Files
    prompts: list[Prompt] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)
    providers: list[Any] = field(default_factory=list)
    stored: set[str] = field(default_factory=set)  # the variables that hold earlier replies
    templates: Templates = field(default_factory=Templates)
    _cases: int = 0

    @property
    def names_in_prompts(self) -> set[str]:
        return names_in([prompt.template for prompt in self.prompts])

    def candidates(self, test: Mapping[str, Any], file: Path, line: int | None) -> list[Candidate]:
        try:
            merged = self._with_defaults(test, file)
            is_cut = self._is_cut_short(test, file)
            is_cut |= self._is_cut_short(self.defaults, self.files.source)
            prompts, written = self._prompts_for(merged), merged["vars"]
            is_expanded = not merged["options"].get("disableVarExpansion")
            each_values = list(combinations(written, self.files)) if is_expanded else [written]
        except OrkError as error:
            return [Candidate(file, line, fault=error.message)]
        self._cases += len(each_values) * len(prompts)
        if self._cases > CASES:
            problem = f"stands for more than the limit of {CASES:,} cases"
            raise FileError(str(self.files.source), None, problem)
        found = []
        for values in each_values:
            for prompt in prompts:
                found.append(candidate := Candidate(file, line))
                if len(prompts) > 1:
                    candidate.question = digest([values, merged["assert"]])
                if is_cut or (prompt and prompt.is_cut_short):
                    candidate.lose(CUT_SHORT)
                with candidate.reading():
                    self._fill(candidate, merged, prompt, values)
        if stored := merged["options"].get("storeOutputAs"):
            self.stored.add(str(stored))
        return found

    def _is_cut_short(self, test: Mapping[str, Any], file: Path) -> bool:
        """In what it asks or checks. A variable is prose even if it is named `id` or `type`."""
        variables = self.variables_of(test, file)
        parts = [variables, *variables.values(), test.get("assert"), test.get("options")]
        return has_text_cut_short(parts)

    def _with_defaults(self, test: Mapping[str, Any], file: Path) -> dict[str, Any]:
        defaults, own = loaded(self.defaults), loaded(dict(test))
        merged = defaults | own
        for key in ("options", "metadata"):
            merged[key] = mapping(defaults.get(key), key) | mapping(own.get(key), key)
        merged["vars"] = loaded(self.variables_of(defaults, self.files.source))
        merged["vars"] |= loaded(self.variables_of(own, file))
        merged["assert"] = listed(own.get("assert"))
        # promptfoo heeds this switch only in the test itself.
        if mapping(own.get("options"), "options").get("disableDefaultAsserts") is not True:
            merged["assert"] = listed(defaults.get("assert")) + merged["assert"]
        for key in ("prefix", "suffix"):
            default = mapping(defaults.get("options"), "options").get(key)
            merged["options"][key] = printed(merged["options"].get(key) or default)
        # The default's description would be the same for every case.
        return dict(merged, description=test.get("description"))

    def variables_of(self, test: Mapping[str, Any], file: Path) -> dict[str, Any]:
        """`vars` may name files of variables, by their paths from the file that holds the test."""
        written = test.get("vars")
        if not isinstance(written, str | list):
            return dict(mapping(written, "vars"))
        variables: dict[str, Any] = {}
        for path in listed(written):
            pattern = file.parent.absolute() / str(path).removeprefix(SCHEME)
            for reference in self.files.matches(str(pattern)):
                document = self.files.content(reference)
                whole = self.files.written_out(document, document, with_files=True)
                variables |= mapping(whole, self.files.relative(reference))
        return variables

    def _prompts_for(self, test: Mapping[str, Any]) -> list[Prompt | None]:
        if not self.prompts:
            return [_DEFAULT_PROMPT if self.providers and "prompt" in test["vars"] else None]
        if test.get("prompts") is None:
            return [*self.prompts]
        choices = list(map(str, listed(test["prompts"])))
        picked = [each for each in self.prompts if any(map(each.is_picked_by, choices))]
        if not picked:
            raise Unportable("its `prompts` picks none of the templates")
        return [*picked]

    def _fill(
        self,
        candidate: Candidate,
        test: Mapping[str, Any],
        prompt: Prompt | None,
        values: Mapping[str, Any],
    ) -> None:
        options = test["options"]
        for key in _CODE_OPTIONS:
            if changes_the_reply(options.get(key)):
                raise Unportable(f"it needs its {key}, which is code")
        if test.get("assertScoringFunction"):
            raise Unportable("it needs its assertScoringFunction, which is code")
        if test.get("providerOutput"):
            raise Unportable("it grades a providerOutput, and asks nothing")
        if prompt and prompt.fault:
            raise Unportable(prompt.fault)
        if not prompt:
            # Under a name that a template can hold, which `User question` is not.
            values = {**values, "prompt": values[self._lone_variable(test)]}
            candidate.lacks_template = True
        variables = Variables(values, self.files, self.templates)
        template = options["prefix"] + (prompt or _DEFAULT_PROMPT).template + options["suffix"]
        with candidate.reading("its prompt"):
            candidate.fields["prompt"] = request_in(variables.fill_prompt(template))
        for assertion in test["assert"]:
            add_assertion(candidate, assertion, lambda value: self._filled(value, variables))
        if "must" in candidate.fields and options.get("rubricPrompt"):
            candidate.leave_out("its judge needs its rubricPrompt")
        self._review_variables(candidate, test, template, values)
        if prompt:
            candidate.lose_keys("the prompt's", prompt.settings, ())
        candidate.lose_keys("the option", options, (*_UNDERSTOOD_OPTIONS, *_CODE_OPTIONS))
        candidate.lose_keys("a test's", test, _UNDERSTOOD_KEYS)
        # The description is no id: ids go in the ledger, and it can give the case away.
        candidate.fields |= {key: test[key] for key in ("description", "metadata") if test.get(key)}

    def _lone_variable(self, test: Mapping[str, Any]) -> str:
        """The one that asks, in a test that came with no template. Any other may be the answer."""
        checked = names_in(test["assert"])
        names = [name for name in test["vars"] if not _is_answer(name, checked)]
        if len(names) != 1 or (names[0] in checked and not _REQUEST.fullmatch(plain_key(names[0]))):
            raise Unportable(
                "no template says how its variables make a prompt; "
                "import a configuration that has `prompts` and names these tests"
            )
        return str(names[0])

    def _filled(self, value: Any, variables: Variables) -> Any:
        def fill(item: Any) -> Any:
            if type(item) is not str:
                return item
            if not (is_reference(item) or item.startswith("package:")):
                return variables.fill(item)
            content = self.files.content(item)
            return content.strip() if isinstance(content, str) else loaded(content)

        return list(map(fill, value)) if isinstance(value, list) else fill(value)

    def _review_variables(
        self,
        candidate: Candidate,
        test: Mapping[str, Any],
        template: str,
        values: Mapping[str, Any],
    ) -> None:
        """Finds what reached the model by another way than the prompt, or never did."""
        asked = names_in([template, *values.values()])
        if candidate.lacks_template:
            asked.add(self._lone_variable(test))
        checked = names_in(test["assert"])
        if earlier := sorted(self.stored & (asked | checked)):
            candidate.leave_out(f"the variable {earlier[0]} is the reply to an earlier test")
        if unfilled := placeholders_in(template) - values.keys():
            for key in sorted((test.keys() - _UNDERSTOOD_KEYS) & {*unfilled, "prompt"}):
                candidate.leave_out(f"its {key} is not under `vars`, so no template gets it")
        providers = read_providers(test.get("provider"), self.files) or self.providers
        review_providers(candidate, providers, values.keys() - asked, checked)


def _is_answer(name: str, checked: set[str]) -> bool:
    key = plain_key(name)
    return key.startswith("expected") or (name in checked and bool(_ANSWER.fullmatch(key)))
