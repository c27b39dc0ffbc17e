"""The one HTTP call to a model's API, and what its errors mean for the gate."""

import math
import time
from collections.abc import Mapping
from contextlib import aclosing
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from gitork.backends.protocol import CallFailed, Failure
from gitork.size_limits import REPLY_BYTES

if TYPE_CHECKING:
    from httpx2 import URL, AsyncClient, Response

_MOST_REDIRECTS = 5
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
# APIs send these under a status that would otherwise be retried, or blamed on the request.
_OUT_OF_CREDIT = ('"insufficient_quota"', "credit balance", "usage limits")


class JsonApi:
    """One address that takes JSON. The vendors' SDKs would add seconds of imports and no more."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url, self._headers = url, headers
        self._client: AsyncClient | None = None

    async def post(self, body: Mapping[str, object]) -> bytes:
        """The body of a successful response. Anything else raises CallFailed."""
        import httpx2  # which a replay or a dry run should not pay for

        if self._client is None:
            self._client = httpx2.AsyncClient(
                headers=self._headers,
                timeout=None,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            )
        try:
            response, data = await self._following_redirects(self._client, body)
        except httpx2.HTTPError as error:
            problem = f"no answer: {str(error) or type(error).__name__}"
            raise CallFailed(Failure.ERROR, problem) from None
        except UnicodeEncodeError:
            raise CallFailed(Failure.BAD_REQUEST, "the request is not valid Unicode") from None
        if not response.is_success:
            raise _rejection(response, data.decode(errors="replace"))
        return data

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.aclose()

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


def _rejection(response: "Response", text: str) -> CallFailed:
    status = response.status_code
    is_out_of_credit = any(words in text for words in _OUT_OF_CREDIT)
    failure = Failure.USAGE_LIMIT if is_out_of_credit else failure_for_status(status)
    detail = f"HTTP {status}: {text[:500]}"
    return CallFailed(failure, detail, retry_after=retry_after(response.headers))


def failure_for_status(status: int) -> Failure:
    return _BY_STATUS.get(status, Failure.ERROR)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait. The header holds either those or a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
