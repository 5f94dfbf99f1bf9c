"""The yardstick: the least that a process-per-task SimPy model of offloading can do.

A process per device and per task, and one `Resource` per server; no radio and no energy.
"""

import random
from collections.abc import Generator
from typing import Any

import simpy

SLOT_S = 4e-3
PROBABILITY = 0.6
SECONDS_PER_BIT = 737.5 / 10e9

Process = Generator[simpy.Event, Any]


def run_bare(devices: int, servers: int, slots: int) -> int:
    """Returns the number of completed tasks."""
    env, rng = simpy.Environment(), random.Random(0)
    resources = [simpy.Resource(env) for _ in range(servers)]
    completed = 0

    def task(server: simpy.Resource, bits: float) -> Process:
        nonlocal completed
        with server.request() as request:
            yield request
            yield env.timeout(bits * SECONDS_PER_BIT)
        completed += 1

    def device(server: simpy.Resource) -> Process:
        while True:
            if rng.random() < PROBABILITY:
                env.process(task(server, rng.uniform(1024, 10240)))
            yield env.timeout(SLOT_S)

    for index in range(devices):
        env.process(device(resources[index % servers]))
    env.run(slots * SLOT_S)
    return completed
