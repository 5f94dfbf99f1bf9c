"""The process that takes every slot through its steps, and asks the agent."""

import functools
from collections.abc import Callable

import numpy as np
import simpy

from mecnet.control import Action, Agent, Observation, Outcome
from mecnet.control.action import default_rows, invalid, rows_of
from mecnet.control.device_agent import learns
from mecnet.engine.watching import Watcher
from mecnet.engine.world import Process, World
from mecnet.errors import UserError
from mecnet.kernels import State, close_slot, specialize
from mecnet.kernels.admission import admit_if_valid, first_invalid
from mecnet.kernels.disruptions import drop_cut_off
from mecnet.kernels.granting import launch
from mecnet.kernels.required_capacity import series_for
from mecnet.results.recording import Recording


class Controller:
    """With an agent it runs to the end; without, it pauses before and after each slot."""

    def __init__(self, world: World, recording: Recording) -> None:
        self._world, self._recording = world, recording
        self.watchers: dict[int, Watcher] = {}
        self.pending: Observation | None = None  # the observation that awaits a decision
        self.deciding_slot = 0
        self.finished = False
        self._agent: Agent | None = None
        self._learns = self._paused = False
        self._measures_capacity = "apc" in world.scenario.metrics
        self._decided = world.clock.env.event()
        self._failure: BaseException | None = None
        self._shape = world.state.devices.shape
        self._rows = default_rows(self._shape)
        self._rpc_series = series_for(world.state)
        self._admit = specialize(admit_if_valid, world.state, self._rows, True)
        self._launch = specialize(launch, world.state)
        self._close = specialize(close_slot, world.state)
        world.clock.env.process(self._guarded())

    def proceed(self) -> None:
        """Let SimPy run until the next pause."""
        step = self._world.clock.env.step
        self._paused = False
        self._paused |= self.finished  # in this order, lest it undo a `stop`
        try:
            while not self._paused:
                step()
        except BaseException as error:
            self._failure = error
        if self.finished or self._failure:
            self.finished = True
            self._recording.close()
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        """Make `proceed` return soon, and for good. Another thread may call this."""
        self.finished = self._paused = True

    def decide(self, action: Action) -> None:
        """Answer `pending`. An invalid action changes nothing, so the caller can try again."""
        rows = rows_of(action, self._shape)
        if (index := self._first_invalid(self._world.state, rows)) >= 0:
            raise invalid(self._world.visible, rows, index)
        self._rows = rows
        self._decided.succeed()

    def hand_over(self, agent: Agent) -> None:
        self._agent, self._learns = agent, learns(agent)
        self._measures_capacity |= "apc" in agent.wanted_metrics
        if self.pending:
            self._decided.succeed()

    @functools.cached_property
    def _first_invalid(self) -> Callable[[State, np.ndarray], int]:
        return specialize(first_invalid, self._world.state, self._rows)

    def _guarded(self) -> Process:
        """SimPy would re-raise a copy of an agent's exception, which not every type allows."""
        try:
            yield from self._slots()
        except Exception as error:
            self._failure = error
        self.finished = self._paused = True

    def _await_decision(self, obs: Observation) -> simpy.Event:
        self.pending, self._paused = obs, True
        self._decided = self._world.clock.env.event()
        return self._decided

    def _slots(self) -> Process:
        world, clock, watchers = self._world, self._world.clock, self.watchers
        network, slots, kept = world.network, world.scenario.slots, world.state.slots.shape[1]
        for slot in range(slots):
            yield clock.open()
            self.deciding_slot, clock.opened = slot, True
            while world.unsettled:
                drop_cut_off(world.state, world.unsettled.pop(), True)
            obs = Observation(world.visible, network, slot, world.reroutes, self._rpc_series)
            if self._agent is None:
                yield self._await_decision(obs)
                self.pending = None
                if clock.env.now != slot:
                    raise UserError("env.run() went past a decision; use sim.step() or sim.run()")
            if self._measures_capacity and slot >= world.scenario.warmup:
                self._recording.count_capacity(obs.capacity_rows)
            agent = self._agent
            rows = self._rows if agent is None else rows_of(agent.act(obs), self._shape)
            obs.expire()
            if (index := self._admit(world.state, rows, agent is None)) >= 0:
                raise invalid(world.visible, rows, index)

            yield clock.grant()
            self._launch(world.state)
            clock.launched = True
            for look in world.after_grants:
                look()

            yield clock.next_boundary()
            if self._close(world.state):
                self._recording.take_tasks(world.state)
                world.make_room(self._recording.rows_per_run if world.state.log.size else 0)
            clock.slot, clock.opened, clock.launched = slot + 1, False, False
            if kept > 1 and clock.slot % kept == 0:
                self._recording.take_slots(world.state, clock.slot)
            for watcher in watchers.values():
                watcher.begin_slot()
            if agent is None:
                self._paused = clock.slot < slots
            elif self._learns:
                agent.observe(Outcome.of(world.state, slot))
        yield clock.last_word()
        self._recording.finish(world.state, slots)
