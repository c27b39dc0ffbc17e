"""Make each change to an agent skill earn its version.

The names below load on first use, because every hook imports this package.
"""

TYPE_CHECKING = False  # importing `typing` for it would cost the hooks milliseconds
if TYPE_CHECKING:
    from gitork.api import (
        Compared,
        Decision,
        OrkError,
        Outcome,
        Record,
        Run,
        SealBroken,
        Transcript,
        Verdict,
        compare,
        log,
        promote,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'gitork' has no attribute {name!r}")
        from gitork import api

        return getattr(api, name)

    def __dir__():
        return __all__


__all__ = [
    "Compared",
    "Decision",
    "OrkError",
    "Outcome",
    "Record",
    "Run",
    "SealBroken",
    "Transcript",
    "Verdict",
    "compare",
    "log",
    "promote",
]
