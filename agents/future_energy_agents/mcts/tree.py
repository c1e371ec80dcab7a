"""The search tree, laid out in one float array.

A node stands for one action, taken in its parent's position. Its statistics are those of the seat
that chose it.
"""

from enum import auto

from future_energy_env.compiled import Code, Floats, rule


class Setting(Code):
    SIMULATIONS = auto()
    EXPLORATION = auto()
    ROLLOUT = auto()
    TEMPERATURE = auto()
    SPREAD = auto()


class Node(Code):
    """A node is known by the index of its first field; 0 stands for none."""

    ACTION = auto()
    PLAYER = auto()
    PARENT = auto()
    FIRST_CHILD = auto()
    SIBLING = auto()
    PRIOR = auto()
    VISITS = auto()
    TOTAL = auto()


NODE_SIZE = len(Node)
END, SOLO_BASELINE = 0, 1  # the two entries before the root
ROOT = 2
MAX_CHILDREN = 12  # for one decision: the best by greedy's rating
_MAX_NODES = 4_000_000


def size_for(simulations: int) -> int:
    return ROOT + NODE_SIZE * min(1 + MAX_CHILDREN * (simulations + 1), _MAX_NODES)


@rule
def add_node(tree: Floats, parent: int, action: int, player: int) -> int:
    node = int(tree[END])
    tree[END] = node + NODE_SIZE
    for field in range(NODE_SIZE):
        tree[node + field] = 0
    tree[node + Node.ACTION], tree[node + Node.PLAYER] = action, player
    if parent:
        tree[node + Node.PARENT] = parent
        tree[node + Node.SIBLING] = tree[parent + Node.FIRST_CHILD]
        tree[parent + Node.FIRST_CHILD] = node
    return node


@rule
def most_visited(tree: Floats) -> int:
    """The root's best action; equal visits go to the better results, then to the prior."""
    best = child = int(tree[ROOT + Node.FIRST_CHILD])
    while child:
        for field in (Node.VISITS, Node.TOTAL, Node.PRIOR):
            if tree[child + field] != tree[best + field]:
                best = child if tree[child + field] > tree[best + field] else best
                break
        child = int(tree[child + Node.SIBLING])
    return int(tree[best + Node.ACTION])


def root_visits(tree: Floats) -> dict[int, int]:
    visits, child = {}, int(tree[ROOT + Node.FIRST_CHILD])
    while child:
        visits[int(tree[child + Node.ACTION])] = int(tree[child + Node.VISITS])
        child = int(tree[child + Node.SIBLING])
    return visits
