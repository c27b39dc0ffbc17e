"""Loopback servers that speak the OpenAI chat API and the Anthropic Messages API from a script."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

INPUT_TOKENS = 100
OUTPUT_TOKENS = 10
STRUCTURED_OUTPUT = "StructuredOutput"  # the tool through which Claude Code asks for JSON


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif content:
        yield from (block["text"] for block in content if block["type"] == "text")


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]  # names in lower case
    body: dict[str, Any]

    def _said_by(self, role: str) -> list[str]:
        messages = [message for message in self.body["messages"] if message["role"] == role]
        return [text for message in messages for text in _texts(message["content"])]

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def system(self) -> str:
        return "\n".join([*_texts(self.body.get("system")), *self._said_by("system")])

    @property
    def prompt(self) -> str:
        return "\n".join(self._said_by("user"))

    @property
    def text(self) -> str:
        """All that the model is told, wherever the backend puts the skill."""
        return f"{self.system}\n{self.prompt}"

    @property
    def tools(self) -> dict[str, Any]:
        return {tool["name"]: tool.get("input_schema") for tool in self.body.get("tools", [])}

    @property
    def tool_results(self) -> list[str]:
        return [
            "\n".join(_texts(block["content"]))
            for message in self.body["messages"]
            if isinstance(message["content"], list)
            for block in message["content"]
            if block["type"] == "tool_result"
        ]

    @property
    def schema(self) -> dict[str, Any] | None:
        if "json_schema" in self.body.get("response_format", {}):
            return self.body["response_format"]["json_schema"]["schema"]
        if "format" in self.body.get("output_config", {}):
            return self.body["output_config"]["format"]["schema"]
        _, heading, spelt_out = self.system.rpartition("It must fit this JSON schema:\n")
        return json.loads(spelt_out) if heading else self.tools.get(STRUCTURED_OUTPUT)

    @property
    def is_grading(self) -> bool:
        return self.schema is not None


@dataclass(frozen=True)
class Answer:
    """`stop` is the API's own word for why the model stopped; `model` is the one that answers."""

    text: str | None = None
    stop: str | None = None
    model: str | None = None
    refusal: str | None = None  # OpenAI only


@dataclass(frozen=True)
class ToolUse:
    """Anthropic only."""

    name: str
    input: dict[str, Any]
    output_tokens: int = OUTPUT_TOKENS


@dataclass(frozen=True)
class Grade:
    """A judge's reply: this score on every dimension, and these answers to the requirements."""

    score: Any = None
    met: Sequence[bool] | None = None

    def for_request(self, request: Request) -> dict[str, Any]:
        scores, reply = request.schema["properties"].get("scores"), {}
        if self.met is not None:
            reply["must"] = [{"why": f"Scripted {met}.", "met": met} for met in self.met]
        if self.score is not None:
            names = scores["required"] if scores else ["quality"]
            reply |= {"reasoning": "Scripted.", "scores": dict.fromkeys(names, self.score)}
        return reply

    def within_schema(self, request: Request) -> dict[str, Any]:
        """For a client that checks it. A score then stands for that share of the requirements."""
        asked = request.schema["properties"]
        if "must" not in asked or self.met is not None or not 0 <= self.score <= 10:
            return self.for_request(request)
        size = asked["must"]["minItems"]
        met = [number < round(size * self.score / 10) for number in range(size)]
        return Grade(self.score if "scores" in asked else None, met).for_request(request)


@dataclass(frozen=True)
class HttpError:
    status: int
    kind: str = "error"
    message: str = "scripted failure"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """A response as it goes on the wire."""

    body: str
    content_type: str = "application/json"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


Response = str | Answer | ToolUse | Grade | HttpError | Raw
Script = Callable[[Request], Response]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ScriptedServer"

    def handle(self) -> None:
        with suppress(ConnectionError):  # a cancelled call hangs up
            super().handle()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.respond(Request(self.path, headers, body))
        data = raw.body.encode()
        self.send_response(raw.status)
        self.send_header("Content-Type", raw.content_type)
        self.send_header("Content-Length", str(len(data)))
        for name, value in raw.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


class ScriptedServer(ThreadingHTTPServer):
    """Serves inside a `with` block. The script runs on several threads and can be replaced."""

    request_queue_size = 256
    route: str

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Request] = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def respond(self, request: Request) -> Raw:
        if request.path.partition("?")[0] != self.route:
            return Raw("{}", status=404)
        self.requests.append(request)
        match response := self.script(request):
            case Raw():
                return response
            case HttpError(status, kind, message, headers):
                error = {"type": "error", "error": {"type": kind, "code": kind, "message": message}}
                return Raw(json.dumps(error), status=status, headers=headers)
            case str():
                return self.encode(request, Answer(response))
        return self.encode(request, response)

    def encode(self, request: Request, response: Answer | ToolUse | Grade) -> Raw:
        raise NotImplementedError


class OpenAIServer(ScriptedServer):
    route = "/v1/chat/completions"

    @property
    def environment(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": f"{self.url}/v1"}

    def encode(self, request: Request, response: Answer | ToolUse | Grade) -> Raw:
        if isinstance(response, Grade):
            response = Answer(json.dumps(response.for_request(request)))
        message = {"role": "assistant", "content": response.text, "refusal": response.refusal}
        completion = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": response.model or request.model,
            "choices": [{"index": 0, "message": message, "finish_reason": response.stop or "stop"}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
        }
        return Raw(json.dumps(completion))


class AnthropicServer(ScriptedServer):
    route = "/v1/messages"

    @property
    def environment(self) -> dict[str, str]:
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy-key"}

    def encode(self, request: Request, response: Answer | ToolUse | Grade) -> Raw:
        if isinstance(response, Grade) and STRUCTURED_OUTPUT not in request.tools:
            response = Answer(json.dumps(response.for_request(request)))
        if isinstance(response, Grade):
            response = ToolUse(STRUCTURED_OUTPUT, response.within_schema(request))
        if isinstance(response, ToolUse):
            model, stop, tokens = request.model, "tool_use", response.output_tokens
            call = {"name": response.name, "input": response.input}
            block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", **call}
        else:
            model, stop = response.model or request.model, response.stop or "end_turn"
            block, tokens = {"type": "text", "text": response.text or ""}, OUTPUT_TOKENS
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [block],
            "stop_reason": stop,
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": tokens},
        }
        if not request.body.get("stream"):
            return Raw(json.dumps(message))
        lines = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return Raw("".join(lines), "text/event-stream")


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    (block,) = message["content"]
    if block["type"] == "text":
        start, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        start = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    yield {"type": "content_block_start", "index": 0, "content_block": block | start}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
