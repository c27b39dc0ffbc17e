"""Where the rows and the brackets of the decision graph go."""

from typing import NamedTuple

from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.record import DecisionRecord


class Node(NamedTuple):
    """One decision's row in the graph."""

    decision: DecisionRecord
    in_force: bool
    supersedes: list[str]


class Edge(NamedTuple):
    """A bracket between two rows, counted from 1, that points at the newer decision."""

    old: int
    new: int
    lane: int
    partial: bool


class Family(NamedTuple):
    """Decisions that supersession connects."""

    nodes: list[Node]
    edges: list[Edge]


def families(decisions: DecisionSet) -> list[Family]:
    found, placed = [], set()
    for first in decisions.records:
        if first.path in placed:
            continue
        members = [first]
        placed.add(first.path)
        for member in members:
            for step in decisions.steps_of(member):
                other = step.new if step.old.path == member.path else step.old
                if other.path not in placed:
                    placed.add(other.path)
                    members.append(other)
        found.append(_family(decisions, sorted(members, key=lambda each: each.path)))
    return found


def _family(decisions: DecisionSet, members: list[DecisionRecord]) -> Family:
    rows = {member.path: row for row, member in enumerate(members, 1)}
    links = {
        (rows[step.old.path], rows[step.new.path]): step.partial or not step.new.is_settled
        for member in members
        for step in decisions.steps_of(member)
        if step.old.path != step.new.path
    }
    edges: list[Edge] = []
    # Short brackets go inside the long ones that they overlap.
    for (old, new), partial in sorted(links.items(), key=lambda link: abs(link[0][0] - link[0][1])):
        crossed = (
            edge.lane
            for edge in edges
            if max(min(old, new), min(edge.old, edge.new))
            < min(max(old, new), max(edge.old, edge.new))
        )
        edges.append(Edge(old, new, max(crossed, default=0) + 1, partial))
    nodes = [
        Node(each, not decisions.successors(each), [old.id for old in decisions.predecessors(each)])
        for each in members
    ]
    return Family(nodes, edges)
