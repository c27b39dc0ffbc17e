"""A run of several turns: what the scripted user says next, and the turns put together."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from gitork.backends.protocol import (
    ASKING_TOOL,
    MCP_PREFIX,
    CallFailed,
    Failure,
    Message,
    Reply,
    Script,
    ScriptedAnswer,
    Spend,
    Step,
    Task,
    ToolCall,
)
from gitork.backends.quoting import quoted
from gitork.reading.json import digest

_NO_ANSWER = "I have no answer to that. Use your own judgement."
_HOW_TO_ASK = (
    f"You have no {ASKING_TOOL} tool. To ask the user something, end your reply with the "
    "question, and they will answer."
)
_SO_FAR = "This is your conversation with the user so far:"
_NOW = "Reply to the user's next message:"
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
# A list belongs to the paragraph that leads into it.
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n(?![ \t\r\n]*(?:[-*•・]\s?|\d+[.)] ))")
_ASKS = re.compile(
    r"\?(?![a-z0-9_=&])|[？؟]|(?:です|ます|ましょう)か[。\s]"
    r"|(?:教えて|選んで|お知らせ|指定して)ください"
    r"|\b(?:(?<!s )tell me|I need to know|let me know (?:wh(?!en)|how(?! it )|the\b|your)"
    r"|please (?:choose|clarify|confirm|paste|pick|provide|select|send|share|specify))",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:anything|what) else(?: (?:can|I|do|help|you|you'd|would|like|need|me|to|with|for|today))*"
    r"\?|any (?:other |more |further )?questions\?|does (?:that|this) help\?"
    r"|(?:他|ほか)に(?:何か|なにか)?(?:ご質問|ご用|お手伝いできること)?は?(?:あり|ござい)ますか[？?。]"
    r"|(?:あれば|ございましたら)、?(?:お気軽に)?(?:教えて|お知らせ)ください",
    re.IGNORECASE,
)
# An offer of more work is not about the report that it follows.
_OFFER = re.compile(
    r"(?:^|(?<=[.!] ))(?:would you (?:also )?like|(?:do you )?(?:also )?want) me to [^?\n]*\?"
    r"(?=\s*\Z)",
    re.IGNORECASE | re.MULTILINE,
)

# Given all that came before the user's message, and that message.
TakeTurn = Callable[[Sequence[Step], str], Awaitable[Reply]]


class ScriptedUser:
    """The user of one run. They answer what is asked, and otherwise send their next message."""

    def __init__(self, script: Script) -> None:
        self._answers = script.answers
        self._unused = list(script.answers)
        self._later = list(script.later)
        self.sent: list[str] = []  # after the prompt

    def answer(self, question: str) -> str:
        """To a question that came through a tool, which cannot go without one."""
        again = [each for each in self._answers if each.question and each.fits(question)]
        return self._unused_answers([question], again[-1:]) or _NO_ANSWER

    def next_message(self, reply: str) -> str | None:
        """None ends the conversation, which it must, since each of these is sent only once."""
        questions = _questions_in(reply) if self._unused else []
        message = self._unused_answers(questions) if questions else ""
        if not message and self._later:
            message = self._later.pop(0)
        if not message:
            return None
        self.sent.append(message)
        return message

    def _unused_answers(
        self, questions: Sequence[str], otherwise: Sequence[ScriptedAnswer] = ()
    ) -> str:
        """All that fit these questions, or else the next that will do for any."""
        fitting = [
            each for each in self._unused if each.question and any(map(each.fits, questions))
        ]
        chosen = fitting or otherwise or [each for each in self._unused if not each.question][:1]
        self._unused = [each for each in self._unused if not any(each is it for it in chosen)]
        return "\n".join(each.answer for each in chosen)


async def converse(script: Script, opening: str, take_turn: TakeTurn) -> Reply:
    """Holds the conversation with a backend that remembers nothing between its turns."""
    user, steps, turns = ScriptedUser(script), list(script.earlier), list[Reply]()
    message: str | None = opening
    try:
        while message is not None:
            turns.append(turn := await take_turn(tuple(steps), message))
            if turn.model != turns[0].model:
                raise CallFailed(Failure.ERROR, "another model took over in mid-conversation")
            steps += [Message("user", message), *_steps_of(turn)]
            message = user.next_message(turn.messages[-1] if turn.messages else turn.text)
    except CallFailed as error:
        error.spend = Spend.total([*(turn.all_spend for turn in turns), error.spend])
        raise
    return joined(turns, user.sent)


def joined(turns: Sequence[Reply], sent: Sequence[str]) -> Reply:
    """The last turn's words, with every turn's tool calls and spend, and what led up to them."""
    turns = [_without_real_results(turn) for turn in turns]
    if not sent:
        return turns[0]
    steps: list[Step] = []
    for turn, message in zip(turns[:-1], sent, strict=True):
        steps += [*_steps_of(turn), Message("user", message)]
    steps += turns[-1].tool_calls or ()
    calls = tuple(step for step in steps if isinstance(step, ToolCall))
    return replace(
        turns[-1],
        model=turns[0].model,  # a skill's `model:` holds only for the turn that invokes it
        spend=Spend.total([turn.spend for turn in turns]),
        overhead=Spend.total([turn.overhead for turn in turns]),
        tool_calls=None if all(turn.tool_calls is None for turn in turns) else calls,
        conversation=tuple(steps),
        denied=tuple(tool for turn in turns for tool in turn.denied),
        missed_the_network=any(turn.missed_the_network for turn in turns),
        only_mock_calls=all(turn.only_mock_calls for turn in turns),
    )


def has_scripted_result(tool: str) -> bool:
    """Other tools' results are not kept: they can be huge, and can show a judge the skill."""
    return tool == ASKING_TOOL or tool.startswith(MCP_PREFIX)


def how_to_ask(task: Task) -> list[str]:
    """What a model that lacks the tool for it is told about asking, if it may want to."""
    return [_HOW_TO_ASK] if task.script.answers or ASKING_TOOL in task.tools else []


def retold(earlier: Sequence[Step], message: str) -> str:
    """The user's message after the conversation so far, for a program that takes one prompt."""
    if not earlier:
        return message
    return "\n\n".join([_SO_FAR, *map(quoted_step, earlier), _NOW, quoted("user", message)])


def as_messages(steps: Iterable[Step]) -> list[Message]:
    """For an API without tools, in which the two roles must take turns."""
    messages: list[Message] = []
    for step in steps:
        said = step if isinstance(step, Message) else Message("assistant", quoted_step(step))
        if messages and messages[-1].role == said.role:
            said = replace(said, content=f"{messages.pop().content}\n\n{said.content}")
        messages.append(said)
    return messages


def quoted_step(step: Step) -> str:
    if isinstance(step, Message):
        return quoted(step.role, step.content)
    call = quoted("tool-call", f"{step.name} {step.input}")
    return call if step.result is None else f"{call}\n{quoted('tool-result', step.result)}"


def step_as_json(step: Step) -> dict[str, object]:
    """In the shape of a case's `earlier_messages`."""
    if isinstance(step, Message):
        return {"role": step.role, "content": step.content}
    return {"role": "tool", "name": step.name, "input": step.arguments, "content": step.result}


def _steps_of(turn: Reply) -> list[Step]:
    return [*(turn.tool_calls or ()), Message("assistant", turn.text)]


def _without_real_results(turn: Reply) -> Reply:
    if not turn.tool_calls:
        return turn
    calls = (
        call if has_scripted_result(call.name) else replace(call, result=None)
        for call in turn.tool_calls
    )
    return replace(turn, tool_calls=tuple(calls))


def _questions_in(reply: str) -> list[str]:
    """The paragraphs that ask the user something. Code and "Anything else?" ask nothing."""
    prose = _COURTESY.sub("", _CODE.sub(lambda code: re.sub("[?？]", "", code[0]), reply))
    paragraphs = [*_PARAGRAPH_BREAK.split(_OFFER.sub("", prose)), *_OFFER.findall(prose)]
    return [each for each in paragraphs if _ASKS.search(f"{each}\n")]


FINGERPRINT = digest(
    [
        _NO_ANSWER,
        _HOW_TO_ASK,
        [each.pattern for each in (_CODE, _PARAGRAPH_BREAK, _ASKS, _COURTESY, _OFFER)],
        retold([Message("user", "said"), ToolCall("tool", "{}", "result")], "message"),
    ]
)
