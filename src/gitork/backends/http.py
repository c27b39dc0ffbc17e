"""The one HTTP call to a model's API, and what its errors mean for the gate."""

import math
import resource
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from pydantic import AliasChoices, AliasPath, BaseModel, Field, JsonValue, ValidationError

from gitork.backends.protocol import CallFailed, Failure, Spend
from gitork.size_limits import REPLY_BYTES

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx2 import URL, AsyncClient, Response

_MOST_CONNECTIONS = 128
_MOST_REDIRECTS = 5
_CONNECT_SECONDS = 30
_IDLE_SECONDS = 5  # for which a connection is kept
_BY_STATUS = {
    400: Failure.BAD_REQUEST,
    401: Failure.NO_ACCESS,
    402: Failure.USAGE_LIMIT,
    403: Failure.NO_ACCESS,
    404: Failure.NO_ACCESS,
    408: Failure.TIMEOUT,
    413: Failure.BAD_REQUEST,
    422: Failure.BAD_REQUEST,
    429: Failure.RATE_LIMIT,
}
_LASTING_SERVER_ERRORS = (501, 505)
_STATUS_BY_WORD = {"rate_limit": 429, "overloaded": 529, "server_error": 500, "api_error": 500}


def connections_that_fit() -> int:
    """Each is an open file, as is each skill's lock, and macOS allows only 256 by default."""
    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(_MOST_CONNECTIONS, open_files // 4)


class _Body(BaseModel):
    error: JsonValue = Field(
        None, validation_alias=AliasChoices(AliasPath("choices", 0, "error"), "error")
    )


class JsonApi:
    """One address that takes JSON. The vendors' SDKs would add seconds of imports and no more.

    `out_of_credit` are the API's words for that. They come under a status that would otherwise be
    retried, or blamed on the request.
    """

    def __init__(self, url: str, headers: Mapping[str, str], out_of_credit: Sequence[str]) -> None:
        self._url, self._headers, self._out_of_credit = url, headers, out_of_credit
        self._idle: deque[tuple[AsyncClient, float]] = deque()  # each with when it was last used
        self._tls: SSLContext | None = None

    async def post(self, body: Mapping[str, object]) -> bytes:
        """The body of a successful response. Anything else raises CallFailed."""
        import httpx2  # which a replay or a dry run should not pay for

        try:
            async with self._own_client() as client:
                response, data = await self._following_redirects(client, body)
        except httpx2.HTTPError as error:
            problem = f"no answer: {str(error) or type(error).__name__}"
            is_unreached = isinstance(
                error, (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
            )
            raise CallFailed(
                Failure.ERROR, problem, is_outage=True, is_unreached=is_unreached
            ) from None
        except UnicodeEncodeError:
            raise CallFailed(Failure.BAD_REQUEST, "the request is not valid Unicode") from None
        status = _status_in_body(data) if response.is_success else response.status_code
        if status is not None:
            raise self._rejection(status, data.decode(errors="replace"), response.headers)
        return data

    async def close(self) -> None:
        await self._close_idle(math.inf)

    @asynccontextmanager
    async def _own_client(self) -> AsyncIterator["AsyncClient"]:
        """One for each call in flight. A shared one looks at all its connections for every call."""
        await self._close_idle(time.monotonic() - _IDLE_SECONDS)
        client = self._idle.pop()[0] if self._idle else self._new_client()
        try:
            yield client
        finally:
            self._idle.append((client, time.monotonic()))

    async def _close_idle(self, used_before: float) -> None:
        while self._idle and self._idle[0][1] < used_before:
            await self._idle.popleft()[0].aclose()

    def _rejection(self, status: int, text: str, headers: Mapping[str, str]) -> CallFailed:
        detail = f"HTTP {status}: {text.strip()[:500]}"
        if any(words in text for words in self._out_of_credit):
            return CallFailed(Failure.USAGE_LIMIT, detail)
        return failed_with_status(status, detail, retry_after=_retry_after(headers))

    def _new_client(self) -> "AsyncClient":
        import httpx2

        try:
            self._tls = self._tls or httpx2.create_ssl_context()
            return httpx2.AsyncClient(
                headers={"accept": "application/json", **self._headers},
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                verify=self._tls,
            )
        except ImportError:
            problem = "a SOCKS proxy needs the package socksio; install it where gitork is"
        except (ValueError, httpx2.InvalidURL):  # whose words may hold the proxy's password
            problem = "ALL_PROXY, HTTPS_PROXY and HTTP_PROXY take http://, https:// or socks5://"
        except OSError as error:
            problem = f"cannot read the certificates in SSL_CERT_FILE: {error}"
        raise CallFailed(Failure.NO_ACCESS, problem)

    async def _following_redirects(
        self, client: "AsyncClient", body: Mapping[str, object]
    ) -> tuple["Response", bytes]:
        """Follows those within one server. Another would get the key, the skill and the cases."""
        request = client.build_request("POST", self._url, json=body)
        for _ in range(_MOST_REDIRECTS):
            async with aclosing(await client.send(request, stream=True)) as response:
                data = await _whole(response)
            if not (onward := response.next_request):
                break
            if not _is_same_server(request.url, onward.url):
                problem = f"the server redirects to {onward.url.netloc.decode()}"
                raise CallFailed(Failure.NO_ACCESS, f"{problem}; to use that, set the base URL")
            request = onward
        return response, data


def _is_same_server(asked: "URL", onward: "URL") -> bool:
    return asked.netloc == onward.netloc and onward.scheme in (asked.scheme, "https")


async def _whole(response: "Response") -> bytes:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > REPLY_BYTES:
            raise CallFailed(Failure.TRUNCATED, "the reply does not end")
    return bytes(data)


def _status_in_body(data: bytes) -> int | None:
    """A router says 200 before its provider has answered, and then puts any error in the body."""
    try:
        error = _Body.model_validate_json(data).error
    except ValidationError:
        return None
    if not error:
        return None
    code = str(error.get("code") or error.get("type")) if isinstance(error, dict) else ""
    if code.isdecimal():
        return int(code)
    return next((status for word, status in _STATUS_BY_WORD.items() if word in code), 200)


def failed_with_status(
    status: int, detail: str, *, retry_after: float | None = None, spend: Spend | None = None
) -> CallFailed:
    failure = _BY_STATUS.get(status, Failure.ERROR)
    is_outage = 500 <= status < 600 and status not in _LASTING_SERVER_ERRORS
    return CallFailed(failure, detail, retry_after=retry_after, spend=spend, is_outage=is_outage)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait. OpenAI and Azure give milliseconds; the standard is seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif date := parsedate_tz(value):
            seconds = mktime_tz(date) - time.time()
        else:
            seconds = float(value)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
