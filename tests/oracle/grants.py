"""Bands, servers and power budgets, and how they are shared out."""

import math
from collections import deque

TINY = 1e-9


def clip(value, high):
    return min(max(value, 0.0), high)


def split_subcarriers(shares, subcarriers, spare):
    """Return each task's subcarriers; `spare` is what is free after one is set aside for each."""
    wants = [max(share * subcarriers - 1, 0) for share in shares]
    if sum(wants) > spare:
        factor = spare / sum(wants)
        wants = [want * factor for want in wants]
    extra = [math.floor(want + TINY) for want in wants]
    remainders = {i: want - extra[i] for i, want in enumerate(wants)}
    for _ in range(math.floor(sum(wants) + TINY) - sum(extra)):
        largest = max(remainders.values())
        winner = next(i for i, left in remainders.items() if left >= largest - TINY)
        extra[winner] += 1
        del remainders[winner]
    return [1 + count for count in extra]


class Pool:
    """A band or a server. A task's share is in its attribute `field`, held until `stage` ends."""

    def __init__(self, block, field, stage):
        self.bandwidth_hz = block.get("bandwidth")
        self.wire_bps = block.get("rate")
        self.path_loss = block.get("path_loss")
        self.subcarriers = block.get("subcarriers")
        self.field = field
        self.stage = stage
        self.holders = []
        self.admitted = []

    def free_share(self):
        self.holders = [task for task in self.holders if self.stage in task.stages]
        return 1 - sum(getattr(task, self.field) for task in self.holders)

    def spare_subcarriers(self):
        return round(self.free_share() * self.subcarriers) - len(self.admitted)

    def has_room(self):
        return self.spare_subcarriers() > 0 if self.subcarriers else self.free_share() > TINY

    def grant(self):
        shares = [getattr(task, self.field) for task in self.admitted]
        if self.subcarriers:
            counts = split_subcarriers(shares, self.subcarriers, self.spare_subcarriers())
            shares = [count / self.subcarriers for count in counts]
        else:
            factor = min(1, self.free_share() / sum(shares))
            shares = [share * factor for share in shares]
        for task, share in zip(self.admitted, shares, strict=True):
            setattr(task, self.field, share)
        self.holders += self.admitted
        self.admitted = []

    def deal_subcarriers(self, gains_of):
        """The holders that have none yet take turns, each taking its best free one."""
        taken = {n for task in self.holders for n in task.carriers.get(self.stage, ())}
        turns = deque(task for task in self.holders if self.stage not in task.carriers)
        while turns:
            task = turns.popleft()
            own, gains = task.carriers.setdefault(self.stage, []), gains_of(task, self.stage)
            own.append(max(set(range(self.subcarriers)) - taken, key=gains.__getitem__))
            taken.add(own[-1])
            if len(own) < round(getattr(task, self.field) * self.subcarriers):
                turns.append(task)


class Budget:
    """The cap on the CPU and transmit power that tasks hold at one node."""

    def __init__(self, node, limit_w):
        self.node = node
        self.limit_w = limit_w
        self.holders = []
        self.admitted = []

    def free_w(self):
        self.holders = [task for task in self.holders if task.held_w(self.node) > 0]
        return self.limit_w - sum(task.held_w(self.node) for task in self.holders)

    def has_room(self):
        return self.free_w() > TINY

    def grant(self):
        factor = self.free_w() / sum(task.held_w(self.node) for task in self.admitted)
        if factor < 1:
            for task in self.admitted:
                task.scale_power(self.node, factor)
        self.holders += self.admitted
        self.admitted = []
