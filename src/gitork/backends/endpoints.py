"""The key and the address of a model's API, from the environment."""

import os
import re
from typing import NamedTuple

from pydantic import HttpUrl, ValidationError

from gitork.backends.protocol import Route
from gitork.errors import OrkError

_ADDRESS = re.compile(r"https?://[^/]", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HOST = re.compile(r"(?:\w+://)?(?:[^/?#]*@)?([^/?#]*)")


class Endpoint(NamedTuple):
    """Where an API is, and the key that opens it."""

    url: str
    key: str
    is_the_vendors: bool
    access: str

    def route_to(self, model: str) -> Route:
        return Route(model, host_of(self.url), self.access)

    def address_of(self, path: str) -> str:
        """Keeps a query, such as Azure's `?api-version=`, at the end."""
        base, mark, query = self.url.partition("?")
        return f"{base.rstrip('/')}{path}{mark}{query}"


def endpoint_of(vendor: str, hosted_url: str) -> Endpoint:
    key_variable, url_variable = f"{vendor.upper()}_API_KEY", f"{vendor.upper()}_BASE_URL"
    url, key = base_url(url_variable), os.environ.get(key_variable, "").strip()
    if not key and not url:
        fix = f"set {key_variable}, or {url_variable} for a local server"
        raise OrkError(f"there is no key for the {vendor} API", fix)
    if not (key.isascii() and key.isprintable()):
        raise OrkError(f"{key_variable} holds characters that no key has", "set it again")
    access = f"billed to the key in {key_variable}" if key else "with no key"
    # A local server needs no key, but the request needs one.
    return Endpoint(url or hosted_url, key or "none", url in ("", hosted_url), access)


def base_url(variable: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/")
    if url and not _is_address(url):
        path = "/v1" if variable.startswith("OPENAI") else ""
        fix = f"write it like http://127.0.0.1:8080{path}"
        raise OrkError(f"{variable} is not an http or https address", fix)
    return url


def _is_address(url: str) -> bool:
    """Pydantic forgives, as a browser does, some slips that the HTTP client does not."""
    try:
        HttpUrl(url)
    except ValidationError:
        return False
    return bool(_ADDRESS.match(url)) and url.isprintable()


def require_sendable(headers: dict[str, str], variable: str) -> None:
    """The error shows nothing of the headers, which may hold a key."""
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            fix = "use only printable ASCII, and no space in a header's name"
            raise OrkError(f"{variable} holds a header that cannot be sent", fix)


def host_of(url: str) -> str:
    """With its port, and without the password, the path and the query, which may hold a secret."""
    host = _HOST.match(url.strip())
    return host[1] if host else ""
