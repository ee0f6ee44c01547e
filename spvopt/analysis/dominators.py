"""Dominators of any directed graph, by Cooper, Harvey and Kennedy's iteration."""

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
        self.parent = [-1] * count
        self.start = [-1] * count
        self.size = [0] * count
        self._find_parents(successors)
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

    def _find_parents(self, successors: list[list[int]]) -> None:
        parent, root = self.parent, self.order[0]
        rank = [0] * len(successors)
        predecessors: list[list[int]] = [[] for _ in successors]
        for position, node in enumerate(self.order):
            rank[node] = position
            for successor in successors[node]:
                predecessors[successor].append(node)
        changed = True
        while changed:
            changed = False
            for node in self.order[1:]:
                common = -1
                # Latest first, so that many exits from one chain climb it only once.
                for other in reversed(predecessors[node]):
                    if other != root and parent[other] < 0:
                        continue
                    while common >= 0 and common != other:
                        if rank[common] > rank[other]:
                            common = parent[common]
                        else:
                            other = parent[other]
                    common = other
                if parent[node] != common:
                    parent[node] = common
                    changed = True
