"""Streaming a simulation's tables to disk, so that memory does not grow with the slots."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from mecnet.errors import AgentError
from mecnet.kernels import State
from mecnet.kernels.state import NOWHERE, TASK
from mecnet.kernels.tasks import log_in_flight
from mecnet.results.streaming import StreamedTables
from mecnet.results.tables import Columns, slot_columns, task_columns
from mecnet.topology import Network

ROWS_PER_WRITE = 1 << 16


class Recording:
    """The tables that were asked for, and the agent's own metrics."""

    def __init__(self, network: Network, tables: StreamedTables, first_run: int | None) -> None:
        """With `first_run`, these are some runs of a larger batch, whose owner closes `tables`."""
        self._network, self._tables, self._first_run = network, tables, first_run
        self._scenario = scenario = network.scenario
        self._files = tables.files
        self._scribe = ThreadPoolExecutor(1)  # writes tasks while the simulation goes on
        self._writing: Future[None] | None = None
        self._slots_written = 0
        self._records: list[tuple[str, int, np.ndarray]] = []
        self._totals: dict[str, np.ndarray] = {}
        self._capacity, self._capacity_slots = np.zeros((3, scenario.runs)), 0
        self.rows_per_run = max(ROWS_PER_WRITE // scenario.runs, 1)

    def take_tasks(self, state: State) -> None:
        """Empty the state's log, keeping the tasks that arrived after the warm-up."""
        if "tasks" in self._files:
            counts, log = state.runs["log_rows"].copy(), state.log.view(f"V{state.log.itemsize}")
            rows = np.concatenate([own[:count] for own, count in zip(log, counts, strict=True)])
            self._wait_for_scribe()
            self._writing = self._scribe.submit(self._write_tasks, rows, counts)
        state.runs["log_rows"] = 0

    def _write_tasks(self, rows: np.ndarray, counts: np.ndarray) -> None:
        run = np.repeat(np.arange(len(counts)), counts)
        if self._scenario.warmup:
            kept = rows.view(TASK)["arrived_slot"] >= self._scenario.warmup
            rows, run = rows[kept], run[kept]
        self._append("tasks", task_columns(rows.view(TASK), run, self._network))

    def _wait_for_scribe(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def _append(self, name: str, columns: Columns) -> None:
        self._files[name].append({**columns, "run": columns["run"] + (self._first_run or 0)})

    def take_slots(self, state: State, slot: int) -> None:
        """Write the slots before `slot`, which must be done before they are overwritten."""
        if "slots" in self._files:
            numbers = np.arange(max(self._slots_written, self._scenario.warmup), slot)
            rows = state.slots[:, numbers % state.slots.shape[1]]
            self._append("slots", slot_columns(rows, numbers, self._scenario.slot))
            self._slots_written = slot

    def record(self, slot: int, name: str, value: ArrayLike) -> None:
        """Add to one of the agent's own metrics."""
        runs = self._scenario.runs
        if name == "ci95":
            raise AgentError("record: the name ci95 is taken by the intervals")
        values = None
        try:
            values = np.asarray(value, dtype=float)
            values = np.broadcast_to(values, (runs, *values.shape[1:])).reshape(runs, -1)
        except TypeError, ValueError:
            got = f"{value!r:.60}" if values is None else f"shape {values.shape}"
            raise AgentError(
                f"record({name!r}, ...): expected a number, or an array whose first axis is the "
                f"{runs} runs; got {got}"
            ) from None
        if slot < self._scenario.warmup:
            return
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            means = np.where(known, values, 0).sum(axis=1) / known.sum(axis=1)
        totals = self._totals.setdefault(str(name), np.zeros((2, runs)))
        totals += np.where(np.isnan(means), 0, [means, np.ones(runs)])
        if "records" in self._files:
            self._records.append((str(name), slot, means))
            if len(self._records) >= self.rows_per_run:
                self._write_records()

    def count_capacity(self, rows: np.ndarray) -> None:
        """Add a slot's CAPACITY rows."""
        apc_hz, rpc_hz = rows["apc_hz"], rows["rpc_hz"]
        self._capacity += np.mean([apc_hz >= rpc_hz, apc_hz, rpc_hz], axis=2)
        self._capacity_slots += 1

    def capacity(self) -> dict[str, np.ndarray]:
        """Means over the devices and slots of each run, if anything asked for them."""
        names = ("apc_met_ratio", "apc_hz", "rpc_hz") if self._capacity_slots else ()
        return {name: self._capacity[i] / self._capacity_slots for i, name in enumerate(names)}

    def recorded(self) -> dict[str, np.ndarray]:
        """Each of the agent's metrics, averaged over the slots of each run."""
        with np.errstate(invalid="ignore"):
            return {name: total / count for name, (total, count) in self._totals.items()}

    def _write_records(self) -> None:
        names, slots, values = zip(*self._records, strict=True)
        runs = self._scenario.runs
        self._append(
            "records",
            {
                "run": np.tile(np.arange(runs, dtype=np.int32), len(slots)),
                "slot": np.repeat(slots, runs),
                "name": np.repeat(np.array(names, dtype=object), runs),
                "value": np.concatenate(values),
            },
        )
        self._records.clear()

    def finish(self, state: State, slot: int) -> None:
        """Write what is left, with the tasks still in flight."""
        self.take_slots(state, slot)
        self.take_tasks(state)
        if "tasks" in self._files:
            for place in range(NOWHERE, state.devices["queue_places"].max()):
                log_in_flight(state, place)
                if state.runs["log_rows"].max() + state.devices.shape[1] > state.log.shape[1]:
                    self.take_tasks(state)
            self.take_tasks(state)
        if self._records:
            self._write_records()
        self._wait_for_scribe()
        self.close()

    def close(self) -> None:
        self._scribe.shutdown()
        if self._first_run is None:
            self._tables.close()
