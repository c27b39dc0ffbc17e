"""What an HTTP error from a model's API means for the gate."""

import math
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from gitork.backends.protocol import Failure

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
