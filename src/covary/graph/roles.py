"""The part that each variable plays between the exposure and the outcome."""

from enum import StrEnum

import networkx as nx

from covary.graph.diagram import Network, Question, with_ancestors, with_descendants


class Role(StrEnum):
    """A variable that fits several roles takes the first."""

    EXPOSURE = "exposure"
    OUTCOME = "outcome"
    MEDIATOR = "mediator"
    CONFOUNDER = "confounder"
    COLLIDER = "collider"
    EFFECT_OF_OUTCOME = "effect of outcome"
    EFFECT_OF_MEDIATOR = "effect of mediator"
    EFFECT_OF_COLLIDER = "effect of collider"
    EFFECT_OF_EXPOSURE = "effect of exposure"
    CAUSE_OF_CONFOUNDER = "cause of confounder"
    CAUSE_OF_EXPOSURE = "cause of exposure"
    CAUSE_OF_OUTCOME = "cause of outcome"
    EFFECT_OF_CONFOUNDER = "effect of confounder"
    OTHER = "other"


def find_roles(question: Question) -> dict[str, Role]:
    network, ends = question.diagram.network, {question.exposure, question.outcome}
    # Without arrows out of the two ends, what remains of an ancestor's influence bypasses them.
    bypass = network.copy()
    bypass.remove_edges_from(network.out_edges(ends))
    of_exposure = with_ancestors(bypass, [question.exposure])
    of_outcome = with_ancestors(bypass, [question.outcome])
    common_causes, common_effects = _meeting_points(network, ends)
    confounders = (with_descendants(bypass, common_causes) & (of_exposure | of_outcome)) - ends
    colliders = common_effects - of_exposure - of_outcome
    members = {
        Role.EXPOSURE: {question.exposure},
        Role.OUTCOME: {question.outcome},
        Role.MEDIATOR: question.mediators,
        Role.CONFOUNDER: confounders,
        Role.COLLIDER: colliders,
        Role.EFFECT_OF_OUTCOME: nx.descendants(network, question.outcome),
        Role.EFFECT_OF_MEDIATOR: with_descendants(network, question.mediators),
        Role.EFFECT_OF_COLLIDER: with_descendants(network, colliders),
        Role.EFFECT_OF_EXPOSURE: nx.descendants(network, question.exposure),
        Role.CAUSE_OF_CONFOUNDER: of_exposure & of_outcome,
        Role.CAUSE_OF_EXPOSURE: of_exposure,
        Role.CAUSE_OF_OUTCOME: of_outcome,
        Role.EFFECT_OF_CONFOUNDER: with_descendants(network, confounders),
    }
    return {
        name: next((role for role, names in members.items() if name in names), Role.OTHER)
        for name in question.diagram.variables
    }


def _meeting_points(network: Network, ends: set[str]) -> tuple[set[str], set[str]]:
    """Where separate routes from the two ends meet: going against the arrows, and going with them.

    A route climbs against the arrows and may then descend. Two routes to a node are separate exactly when
    no other node dominates it, so no path needs to be listed.
    """
    start = ("", "start")
    routes: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
    routes.add_edges_from((start, (end, "up")) for end in ends)
    routes.add_edges_from(((node, "up"), (node, "down")) for node in network)
    routes.add_edges_from(((child, "up"), (node, "up")) for node, child in network.edges if node not in ends)
    routes.add_edges_from(
        ((node, "down"), (child, "down")) for node, child in network.edges if child not in ends
    )
    met = [state for state, over in nx.immediate_dominators(routes, start).items() if over == start]
    causes, effects = ({node for node, way in met if way == wanted} - ends for wanted in ("up", "down"))
    return causes, effects
