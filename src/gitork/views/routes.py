"""Where calls to a model will go."""

from gitork.text import one_line


def route_lines(routes: dict[str, str]) -> list[str]:
    """Roles that share a route share a line."""
    titles: dict[str, list[str]] = {}
    for title, route in routes.items():
        titles.setdefault(route, []).append(title)
    return [
        one_line(f"{' and '.join(each).capitalize()}: {route}.") for route, each in titles.items()
    ]


def with_routes(plan: str, routes: dict[str, str]) -> str:
    return "\n".join([plan, *route_lines(routes)])
