"""Dominators of any directed graph, by Lengauer and Tarjan's algorithm."""

from __future__ import annotations


def reverse_postorder(successors: list[list[int]], root: int) -> list[int]:
    visited = [False] * len(successors)
    visited[root] = True
    order: list[int] = []
    stack = [root]
    progress = [0] * len(successors)
    while stack:
        node = stack[-1]
        if progress[node] == len(successors[node]):
            order.append(stack.pop())
            continue
        following = successors[node][progress[node]]
        progress[node] += 1
        if not visited[following]:
            visited[following] = True
            stack.append(following)
    order.reverse()
    return order


class DominatorTree:
    """Nodes are indexes into `successors`. One that the root does not reach has no dominator."""

    def __init__(self, successors: list[list[int]], root: int = 0) -> None:
        count = len(successors)
        self.order = reverse_postorder(successors, root)
        self.parent = _immediate_dominators(successors, root)
        self.start = [-1] * count
        self.size = [0] * count
        for node in reversed(self.order):
            self.size[node] += 1
            if node != root:
                self.size[self.parent[node]] += self.size[node]
        free = [1] * count
        self.start[root] = 0
        for node in self.order[1:]:
            self.start[node] = free[self.parent[node]]
            free[self.parent[node]] += self.size[node]
            free[node] = self.start[node] + 1

    def dominates(self, first: int, second: int) -> bool:
        return self.start[first] <= self.start[second] < self.start[first] + self.size[first]


def _immediate_dominators(successors: list[list[int]], root: int) -> list[int]:
    """The work is on preorder numbers, so that the smaller of two ancestors is the higher."""
    numbers = [-1] * len(successors)
    nodes: list[int] = []
    tree_parents: list[int] = []
    predecessors: list[list[int]] = []
    edges = [(0, root)]
    while edges:
        source, node = edges.pop()
        if numbers[node] < 0:
            numbers[node] = len(nodes)
            edges += [(len(nodes), target) for target in successors[node]]
            nodes.append(node)
            tree_parents.append(source)
            predecessors.append([])
        predecessors[numbers[node]].append(source)

    forest = _Forest(len(nodes))
    semi = forest.semidominators
    dominators = [0] * len(nodes)
    waiting: list[list[int]] = [[] for _ in nodes]  # by semidominator
    for number in range(len(nodes) - 1, 0, -1):
        for source in predecessors[number]:
            semi[number] = min(semi[number], semi[forest.least_above(source)])
        waiting[semi[number]].append(number)
        above = forest.ancestors[number] = tree_parents[number]
        while waiting[above]:
            below = waiting[above].pop()
            least = forest.least_above(below)
            dominators[below] = least if semi[least] < semi[below] else above
    parents = [-1] * len(successors)
    for number in range(1, len(nodes)):
        if dominators[number] != semi[number]:
            dominators[number] = dominators[dominators[number]]
        parents[nodes[number]] = nodes[dominators[number]]
    return parents


class _Forest:
    """The part of the depth-first tree that has been dealt with, with its paths compressed."""

    def __init__(self, count: int) -> None:
        self.ancestors = [-1] * count
        self.semidominators = list(range(count))
        self.least = list(range(count))

    def least_above(self, node: int) -> int:
        """The node of least semidominator from `node` up to, but without, its root."""
        ancestors, least, semi = self.ancestors, self.least, self.semidominators
        path: list[int] = []
        step = node
        while ancestors[step] >= 0 and ancestors[ancestors[step]] >= 0:
            path.append(step)
            step = ancestors[step]
        for step in reversed(path):
            above = ancestors[step]
            if semi[least[above]] < semi[least[step]]:
                least[step] = least[above]
            ancestors[step] = ancestors[above]
        return least[node]
