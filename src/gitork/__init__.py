"""Make each change to an agent skill earn its version.

The public names are those of `gitork.api`. They load on first use, because every hook imports this
package.
"""

TYPE_CHECKING = False  # importing `typing` for it would cost the hooks milliseconds
if TYPE_CHECKING:
    from gitork.api import *  # noqa: F403
else:

    def __getattr__(name):
        from importlib import import_module

        api = import_module("gitork.api")
        if name not in ("__all__", *api.__all__):
            raise AttributeError(f"module 'gitork' has no attribute {name!r}")
        return getattr(api, name)

    def __dir__():
        return __getattr__("__all__")
