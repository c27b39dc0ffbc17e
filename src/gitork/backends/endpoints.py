"""The key and the address of a model's API, from the environment."""

import os
import re
from typing import NamedTuple

from pydantic import HttpUrl, ValidationError

from gitork.errors import OrkError

_LOCAL_FOLDER = re.compile(r"^[/~.].*/")


class Endpoint(NamedTuple):
    """Where an API is, and the key that opens it."""

    url: str
    key: str
    is_the_vendors: bool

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
    # A local server needs no key, but the request needs one.
    return Endpoint(url or hosted_url, key or "none", url in ("", hosted_url))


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


def publishable(model: str) -> str:
    """Local servers name a model by the path of its file, which must stay out of the ledger."""
    return _LOCAL_FOLDER.sub("", model.rstrip("/"))
