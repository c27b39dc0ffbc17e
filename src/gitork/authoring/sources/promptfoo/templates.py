"""Nunjucks templates, rendered in jinja2's sandbox.

The two languages look alike and often differ, so only what is listed here is rendered, with
JavaScript's meaning. Nothing in a template can call a function or read a file or the environment.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from jinja2 import Template, TemplateError, TemplateSyntaxError, Undefined, nodes, pass_context
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from gitork.authoring.candidate import Unportable
from gitork.authoring.sources.promptfoo.filters import (
    FILTERS,
    OPERATORS,
    length,
    not_rendered,
    output,
    require_small,
)
from gitork.size_limits import MEGABYTE

# Work is counted in characters, so that the same template is refused on every machine.
_WORK_FOR_A_TEMPLATE = 16 * MEGABYTE
_WORK_FOR_AN_IMPORT = 512 * MEGABYTE
_WORK_OF_A_STEP = 100
_MOST_TOKENS = 20_000

_TAG = re.compile(r"\{[{%#]")
_PLAIN_NODES = (
    nodes.Template,
    nodes.Output,
    nodes.TemplateData,
    nodes.Const,
    nodes.List,
    nodes.Tuple,
    nodes.Name,
    nodes.Getattr,
    nodes.Getitem,
    nodes.Assign,
    nodes.Operand,
)
_READ_DIFFERENTLY = {
    "name": re.compile(r"True|False|None|self"),
    "string": re.compile(r"""(?:[^\\]|\\[ntr\\'"])*+\\.*""", re.DOTALL),
    "integer": re.compile(r"0.+|.*\D.*"),
    "float": re.compile(r".*[eE_].*"),
    "raw_begin": re.compile(r".*-.*", re.DOTALL),
    "raw_end": re.compile(r".*-.*", re.DOTALL),
}
_LOOP_FACTS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")

AnyNode = TypeVar("AnyNode", bound=nodes.Node)


class _Compiled(NamedTuple):
    """A template that is ready to render, and the variables that it names."""

    template: Template
    names: frozenset[str]


class Templates:
    """Renders the templates of one import, within limits on their work and their size."""

    def __init__(self) -> None:
        self._work = self._work_before = 0
        self._compiled: dict[str, _Compiled] = {}
        self._sandbox = _Sandbox(keep_trailing_newline=True, finalize=self._counted(output))
        self._sandbox.globals = {"null": None}
        self._sandbox.filters = {
            name: self._counted(function) for name, function in (FILTERS | OPERATORS).items()
        }
        self._sandbox.filters["items to loop over"] = self._counted(self._items)

    def names_in(self, source: str) -> frozenset[str]:
        return self._compile(source).names if _TAG.search(source) else frozenset()

    def render(self, source: str, variables: Mapping[str, Any]) -> str:
        if not _TAG.search(source):
            return source
        template, names = self._compile(source)
        if "env" in names and "env" not in variables:
            raise Unportable("it reads an environment variable, which may hold a secret")
        if "_conversation" in names and "_conversation" not in variables:
            raise Unportable("it goes on from the replies to earlier tests")
        self._work_before, pieces, size = self._work, [], 0
        with _refusing_errors():
            for piece in template.generate(variables):
                size += len(piece)
                require_small(size)
                self._spend(len(piece))
                pieces.append(piece)
        return "".join(pieces)

    def _compile(self, source: str) -> _Compiled:
        if source not in self._compiled:
            require_small(len(source))
            with _refusing_errors():
                self._require_same_tokens(source)
                tree = self._sandbox.parse(source)
                names = frozenset(name.name for name in tree.find_all(nodes.Name))
                tree = _AsJavaScript().visit(tree).set_environment(self._sandbox)
                self._compiled[source] = _Compiled(self._sandbox.from_string(tree), names)
        return self._compiled[source]

    def _require_same_tokens(self, source: str) -> None:
        for number, (_, kind, text) in enumerate(self._sandbox.lex(source)):
            if number > _MOST_TOKENS:
                raise Unportable(f"it has more than {_MOST_TOKENS:,} parts")
            if kind in _READ_DIFFERENTLY and _READ_DIFFERENTLY[kind].fullmatch(text):
                raise not_rendered(text.strip())

    def _counted(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @pass_context  # which also keeps jinja2 from calling it while it compiles
        def counted(_: object, *arguments: Any) -> Any:
            self._spend(_WORK_OF_A_STEP + sum(map(_size, arguments)))
            result = function(*arguments)
            if isinstance(result, str):
                require_small(len(result))
            return result

        return counted

    def _items(self, value: Any, targets: int, steps: int) -> list[Any]:
        if isinstance(value, dict):
            items = [list(pair) for pair in value.items()] if targets == 2 else []
        elif isinstance(value, list):
            items = value
        elif isinstance(value, str) and value:
            raise Unportable("it loops over the letters of a text")
        else:
            items = []
        if targets > 1 and not all(isinstance(item, list) for item in items):
            raise TypeError
        self._spend(len(items) * steps * _WORK_OF_A_STEP)
        return items

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work - self._work_before > _WORK_FOR_A_TEMPLATE:
            raise Unportable("it takes too much work to render")
        if self._work > _WORK_FOR_AN_IMPORT:
            raise Unportable("the templates before it took all the work that one import may")


class _Sandbox(ImmutableSandboxedEnvironment):
    """`a.b` and `a["b"]` reach a value's data, and never anything of Python's."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        key = output(argument)
        if isinstance(obj, LoopContext) and key in _LOOP_FACTS:
            return getattr(obj, key)
        if isinstance(obj, dict):
            return obj.get(key, Undefined())
        if isinstance(obj, list | str) and key == "length":
            return length(obj)
        if isinstance(obj, list) and re.fullmatch(r"-?[0-9]+", key):
            return obj[int(key)] if 0 <= int(key) < len(obj) else Undefined()
        if isinstance(obj, str) and key.isdecimal():
            raise not_rendered("one letter of a text")
        return Undefined()

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)


class _AsJavaScript(NodeTransformer):
    """Turns each operator into a filter with JavaScript's meaning, and refuses all else."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(node, _PLAIN_NODES):
            kind = type(node).__name__.lower()
            names = {"call": "a call of a function", "sub": "a minus sign, or a name with a dash"}
            raise not_rendered(names.get(kind, f"`{kind}`"))
        return self._with_children(node)

    def _with_children(self, node: AnyNode) -> AnyNode:
        super().generic_visit(node)
        return node

    def _call(self, name: str, first: nodes.Node, *others: nodes.Node) -> nodes.Filter:
        arguments = list(map(self.visit, others))
        return nodes.Filter(self.visit(first), name, arguments, [], None, None, lineno=1)

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = list(map(_without_safe, node.nodes))
        return self._with_children(node)

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        if node.name not in FILTERS or node.kwargs or node.dyn_args or node.dyn_kwargs:
            raise not_rendered(f"the filter {node.name}")
        _require_no_test(node)
        return self._with_children(node)

    def visit_If(self, node: nodes.If | nodes.CondExpr) -> nodes.Node:
        node = self._with_children(node)
        node.test = nodes.Filter(node.test, "is true", [], [], None, None, lineno=1)
        return node

    def visit_CondExpr(self, node: nodes.CondExpr) -> nodes.Node:
        node.expr2 = node.expr2 or nodes.Const("")
        return self.visit_If(node)

    def visit_For(self, node: nodes.For) -> nodes.Node:
        if node.test or node.recursive or node.find(nodes.Assign):
            raise not_rendered("a loop with `set`, a condition or recursion")
        steps = sum(1 for _ in node.find_all(nodes.Node))
        targets = len(node.target.items) if isinstance(node.target, nodes.Tuple) else 1
        node = self._with_children(node)
        counts = [nodes.Const(targets), nodes.Const(steps)]
        node.iter = nodes.Filter(node.iter, "items to loop over", counts, [], None, None, lineno=1)
        return node

    def visit_Not(self, node: nodes.Not) -> nodes.Node:
        # Nunjucks reads `not a == b` as `(not a) == b`.
        is_comparison = isinstance(node.node, nodes.Compare) and node.node.ops[0].op != "in"
        if is_comparison or isinstance(node.node, nodes.Concat | nodes.Add):
            raise not_rendered("`not` before a comparison or a sum")
        return self._call("is false", node.node)

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        _require_no_test(node)
        if len(node.ops) > 1:
            raise not_rendered("a chain of comparisons")
        return self._call("compared", node.expr, nodes.Const(node.ops[0].op), node.ops[0].expr)

    def visit_Test(self, node: nodes.Test) -> nodes.Node:
        if f"is {node.name}" not in ("is defined", "is undefined"):
            raise not_rendered(f"`is {node.name}`")
        return self._call(f"is {node.name}", node.node)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        _require_no_test(node)
        return self._call("~", *node.nodes)

    def visit_Add(self, node: nodes.Add) -> nodes.Node:
        _require_no_test(node)
        return self._call("+", node.left, node.right)

    def visit_And(self, node: nodes.And) -> nodes.Node:
        return self._call("and", node.left, node.right)

    def visit_Or(self, node: nodes.Or) -> nodes.Node:
        return self._call("or", node.left, node.right)


def _without_safe(node: nodes.Expr) -> nodes.Expr:
    """Nothing is escaped, so `| safe` at the end does nothing."""
    if isinstance(node, nodes.Filter) and node.name == "safe" and node.node:
        return node.node
    return node


def _require_no_test(node: nodes.Node) -> None:
    """`is` binds tightly in jinja2, and loosely in Nunjucks."""
    if node.find(nodes.Test):
        raise not_rendered("`is` inside a longer expression")


@contextmanager
def _refusing_errors() -> Iterator[None]:
    try:
        yield
    except TemplateSyntaxError as error:
        problem = f"line {error.lineno} is no template that gitork can read ({error.message})"
        raise Unportable(problem) from None
    except (TemplateError, TypeError, ValueError, OverflowError, SyntaxError, RecursionError):
        raise Unportable("it cannot be rendered with these variables") from None


def _size(value: object) -> int:
    """Stops counting at the limit, since lists that hold each other can stand for any size."""
    size, waiting = 0, [value]
    while waiting and size <= _WORK_FOR_A_TEMPLATE:
        each = waiting.pop()
        if isinstance(each, str):
            size += len(each)
        elif isinstance(each, list | dict):
            size += len(each) * _WORK_OF_A_STEP
            waiting += [*each, *each.values()] if isinstance(each, dict) else each
    return size
