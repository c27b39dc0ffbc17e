"""The key and the address of a model's API, from the environment."""

import os
import re
from typing import NamedTuple

from pydantic import HttpUrl, ValidationError

from gitork.backends.protocol import Route
from gitork.errors import OrkError

_PRIVATE_PREFIX = re.compile(r"^(?:[/~.]|arn:|projects/).*/")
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
    try:
        if url:
            HttpUrl(url)
    except ValidationError:
        path = "/v1" if variable.startswith("OPENAI") else ""
        fix = f"write it like http://127.0.0.1:8080{path}"
        raise OrkError(f"{variable} is not an http or https address", fix) from None
    return url


def host_of(url: str) -> str:
    """With its port, and without the password, the path and the query, which may hold a secret."""
    host = _HOST.match(url.strip())
    return host[1] if host else ""


def publishable(model: str) -> str:
    """Without a local file's folder or a cloud account, which must stay out of the ledger."""
    return _PRIVATE_PREFIX.sub("", model.rstrip("/"))
