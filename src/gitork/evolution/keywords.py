"""The words that belong to programming languages, and so say nothing about whoever wrote them."""

_CONTROL = """
    and as assert async await break case catch continue defer do elif else end except finally for
    from go if import in instanceof is lambda match not of or pass raise range rescue return switch
    then throw throws try typeof unless while with yield
"""
_DECLARATIONS = """
    class const def enum export extends final fn func function impl implements interface let mut
    new private protected pub public readonly static struct type use using var
"""
_TYPES_AND_CONSTANTS = """
    any bool boolean bytes dict double err error Exception false False float int list nil None null
    number set str string String true True tuple undefined void
"""
_SQL = """
    ALTER AND AS ASC BY CREATE DELETE DESC EXISTS FROM GROUP IF IN INDEX INSERT INTO IS JOIN LEFT
    LIMIT NOT NULL OFFSET ON OR ORDER SELECT SET TABLE UPDATE VALUES WHERE WITH
"""

KEYWORDS = frozenset(f"{_CONTROL} {_DECLARATIONS} {_TYPES_AND_CONSTANTS} {_SQL}".split())

# What follows one of these and a dot is an attribute, and so a name.
COMMON_OBJECTS = frozenset(("ctx", "logging", "os", "process", "req", "request", "self", "this"))
