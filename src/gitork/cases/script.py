"""The user's part in a case: what was said before its prompt, and the answers to questions."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, field_validator, model_validator

from gitork.backends.protocol import Message, Step, ToolCall
from gitork.cases.keys import respelt
from gitork.cases.patterns import is_found, require_pattern


class Part(BaseModel):
    """An object inside a case. Keys may be spelt loosely or be null. An unknown one is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, raw: Any) -> Any:
        fields = respelt(raw, cls.model_fields)
        if not isinstance(fields, dict):
            return fields
        needed = {name for name, field in cls.model_fields.items() if field.is_required()}
        return {key: value for key, value in fields.items() if value is not None or key in needed}


class Answer(Part):
    """What the user says to a question in which the pattern `question` is found, or to any."""

    question: str = ""
    answer: str

    def fits(self, question: str) -> bool:
        return is_found(self.question, question, ignore_case=True)

    @field_validator("question")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        require_pattern(pattern)
        return pattern

    @field_validator("answer")
    @classmethod
    def _says_something(cls, text: str) -> str:
        return require_words(text)


class EarlierMessage(Part):
    """Something that was said before the prompt, or with the role `tool`, a call and its result."""

    role: Literal["user", "assistant", "tool"]
    content: str
    name: str = ""
    input: dict[str, JsonValue] = {}

    @property
    def step(self) -> Step:
        if self.role == "tool":
            return ToolCall.of(self.name, self.input, self.content)
        return Message(self.role, self.content)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.role == "tool":
            if not self.name:
                raise ValueError('a tool\'s message needs its "name"')
        elif self.name or self.input:
            raise ValueError('only a tool\'s message has a "name" and an "input"')
        else:
            require_words(self.content)
        return self


def answers_as_typed(value: Any) -> list[Any]:
    """An object from patterns to answers, or a list in which plain text answers any question."""
    if isinstance(value, dict) and "answer" not in value:
        return [{"question": question, "answer": answer} for question, answer in value.items()]
    items = value if isinstance(value, list | tuple) else [value]
    return [{"answer": item} if isinstance(item, str | int | float) else item for item in items]


def require_words(text: str) -> str:
    if not text.strip():
        raise ValueError("this message is empty")
    return text


def require_whole_exchanges(messages: tuple[EarlierMessage, ...]) -> None:
    if messages and (messages[0].role, messages[-1].role) != ("user", "assistant"):
        raise ValueError(
            "these should start with the user and end with the assistant, since the prompt is "
            "the user's next message"
        )
