"""The state of a batch of runs: record arrays with a leading `runs` axis.

Times within a slot are seconds since its boundary, and longer spans are whole slots, so
precision does not fall as a run goes on.
"""

from typing import Any, NamedTuple

import numpy as np

Record = Any  # one element of a record array

TOLERANCE = 1e-9  # of a slot, a share, a subcarrier or a watt

# What an agent does with a task.
WAIT, DROP, COMPUTE, OFFLOAD = range(4)

# A task's stages. The first three also index the resource that each uses.
UPLOAD, RELAY, SERVE, RETURN, LOCAL, DONE = range(6)
STAGES = ("upload", "relay", "serve", "return", "local")
RESOURCES = 3

# How a task ended.
IN_FLIGHT, COMPLETED, BY_AGENT, DEADLINE, ENERGY, QUEUE_FULL, OUTAGE, COVERAGE = range(8)
# From BY_AGENT on.
DROP_REASONS = ("agent", "deadline", "energy", "queue_full", "outage", "coverage")

# Kinds of node, and so the sites at which a task can run.
DEVICE_TIER, SMALL_TIER, MACRO_TIER = range(3)
SITES = ("local", "small", "macro")

NO_TASK = 0  # row 0 of `tasks` is scratch space, so that 0 can end a list
NOWHERE = -1

# Completed tasks are counted in bins of delay 0.54 % wide, from 15 ns to 12 days.
BINS_PER_OCTAVE = 128
SHORTEST_OCTAVE, LONGEST_OCTAVE = -26, 20
DELAY_BINS = (LONGEST_OCTAVE - SHORTEST_OCTAVE) * BINS_PER_OCTAVE
UNCOUNTED_DELAYS = 500


class _Record(np.record):  # type: ignore[misc]
    device = property(lambda row: row["device"])  # which numpy's own attribute would hide


def record(**fields: Any) -> np.dtype:
    """A dtype whose elements have `fields` as attributes, in numba and in Python alike."""
    return np.dtype((_Record, np.dtype(list(fields.items()), align=True)))


RUN = record(
    slot="i8",
    slot_s="f8",
    warmup="i8",
    route_links="i8",  # the first of a device's links; the others only carry interference
    noise_w_per_hz="f8",
    return_s_per_m="f8",  # 0 without propagation
    drop_price="f8",
    drop_price_per_bit="f8",
    task_rows="i8",  # no task runs at or beyond this row
    log_rows="i8",
    most_arrivals="i8",  # in one slot, over all devices; the log keeps room for them
    interference="?",
    station_budgets="?",
    # Totals of the tasks that arrived after the warm-up.
    arrived="i8",
    ended=("i8", COVERAGE + 1),
    completed_at=("i8", len(SITES)),
    delay_s="f8",
    shortest_delay_s="f8",
    longest_delay_s="f8",
    # Totals of the slots after the warm-up.
    cost="f8",
    drawn_j=("f8", len(SITES)),
    harvested_j="f8",
    stored_j="f8",
    grid_j="f8",
    failed_s="f8",  # summed over stations
    # Bins of delay still to be counted. One at a time, each would wait for main memory.
    uncounted="i8",
    uncounted_bins=("u2", UNCOUNTED_DELAYS),
)

DEVICE = record(
    cpu_hz="f8",
    kappa="f8",
    tx_power_w="f8",
    standby_power_w="f8",
    power_budget_w="f8",  # infinite without one
    capacity_j="f8",  # infinite on mains power, as is battery_j
    probability="f8",  # or, where several tasks can arrive in a slot, their mean number
    energy_price="f8",
    queue_limit="i4",
    # The oldest waiting task is here; those behind it are in `queue`: see `queues`.
    waiting="i4",
    task_bits="f8",
    task_arrived_slot="i8",
    cycles_per_bit="f8",
    deadline_s="f8",  # infinite without one
    delay_price="f8",  # per second
    weight="f8",
    drop_price="f8",
    drop_price_per_bit="f8",
    task_class="i4",
    task_sequence="i4",
    queue_front="i4",
    queue_back="i4",
    queue_spare="i4",  # the first of the places that have been used and are free
    queue_places="i4",  # how many have been used since it was last empty
    first_task="i4",
    queue_delay_price="f8",  # of those behind the oldest, together
    battery_j="f8",
    harvest_j="f8",
    store_share="f8",
    free_power_w="f8",
    clock_s="f8",  # how far into the slot this device has been advanced
    # This slot so far.
    cost="f8",
    drawn_j="f8",
    stored_j="f8",
    completed="i4",
    dropped="i4",
    arrived="i4",
    cpu_busy="?",
    radio_busy="?",
    present="?",  # within its lifetime
    x_m="f8",
    y_m="f8",
)

LINK = record(station="i4", band="i4", distance_m="f8", mean_gain="f8", gain="f8")

STATION = record(
    tier="i4",
    failed="?",
    kappa="f8",
    busy_power_w="f8",
    static_power_w="f8",
    tx_power_w="f8",
    power_budget_w="f8",
    capacity_j="f8",
    energy_price="f8",
    grid_price="f8",
    helper_cpu_hz="f8",
    helper_link_bps="f8",
    idle_helpers="i4",
    first_served="i4",  # the tasks that hold a share of its server
    battery_j="f8",
    harvest_j="f8",
    interference_w="f8",
    free_power_w="f8",
    asked_power_w="f8",
    drawing_j="f8",  # this slot so far
    failed_s="f8",  # of this slot, if it stays as it is
    # The last finished slot.
    drawn_j="f8",
    stored_j="f8",
    grid_j="f8",
)

# A band or a server. A unit is a subcarrier where there are any, and else the whole resource.
RESOURCE = record(
    size_hz="f8",  # of a wire, in bits per second
    units="f8",
    free_units="f8",
    asked_units="f8",
    first_request="i4",
    last_request="i4",
    whole_units="?",
    wired="?",
)


class Waiting(NamedTuple):
    """A task that has not started."""

    bits: float
    arrived_slot: Any
    cycles_per_bit: float
    deadline_s: float
    delay_price: float
    weight: float
    drop_price: float
    drop_price_per_bit: float
    task_class: Any  # among those of its group
    sequence: Any  # among its device's arrivals in that slot


WAITING = record(
    bits="f8",
    arrived_slot="i8",
    cycles_per_bit="f8",
    deadline_s="f8",
    delay_price="f8",
    weight="f8",
    drop_price="f8",
    drop_price_per_bit="f8",
    task_class="i4",
    sequence="i4",
    ahead="i4",
    behind="i4",
    urgency="i8",
)

TASK = record(
    running="?",
    stage="i1",
    fate="i1",
    site="i1",
    device="i4",
    link="i4",
    uplink="i4",
    next_task="i4",  # of the same device
    next_served="i4",
    next_request=("i4", RESOURCES),
    station=("i4", RESOURCES),  # whose resource each stage uses, or NOWHERE
    share=("f8", RESOURCES),
    remainder="f8",
    **{name: WAITING[name] for name in Waiting._fields},
    started_slot="i8",
    cpu_hz="f8",
    tx_power_w="f8",
    relay_power_w="f8",
    path_m="f8",
    # The present stage, whose work is in bits, cycles or (for the return) seconds.
    work_left="f8",
    speed="f8",
    stage_left_s="f8",
    device_w="f8",
    station_w="f8",
    # So far.
    stage_s=("f8", len(STAGES)),
    delay_s="f8",
    device_j="f8",
    station_j="f8",
    cost="f8",
)

SLOT = record(
    arrived="i8",
    completed="i8",
    dropped="i8",
    waiting="i8",
    running="i8",
    idle_helpers="i8",
    cost="f8",
    energy_j="f8",
    harvested_j="f8",
    stored_j="f8",
    grid_j="f8",
    device_battery_j="f8",
    station_battery_j="f8",
)

ACTION = record(
    mode="i4",
    route="i4",
    cpu_hz="f8",
    tx_power_w="f8",
    band_share="f8",
    backhaul_share="f8",
    server_share="f8",
    relay_power_w="f8",
    store_share="f8",
)


class State(NamedTuple):
    """All that a batch of runs is at one instant. It holds no random draw of a later slot."""

    runs: np.ndarray  # RUN (runs,)
    devices: np.ndarray  # DEVICE (runs, devices)
    links: np.ndarray  # LINK (runs, devices, reach)
    stations: np.ndarray  # STATION (runs, stations)
    uplinks: np.ndarray  # LINK (runs, stations, relay reach)
    resources: np.ndarray  # RESOURCE (runs, stations, RESOURCES)
    carriers: np.ndarray  # float64 (runs, rows, subcarriers): see `subcarriers`; mostly empty
    queue: np.ndarray  # WAITING (runs, places, devices)
    tasks: np.ndarray  # TASK (runs, rows)
    order: np.ndarray  # int64 (runs, devices): scratch space for sorting requests
    slots: np.ndarray  # SLOT (runs, kept): slot n is at n % kept
    log: np.ndarray  # TASK (runs, rows): tasks that ended; no rows if nobody asked
    delay_counts: np.ndarray  # int64 (runs, DELAY_BINS), or no bins in a copy

    def copy(self, runs: slice = slice(None)) -> State:
        """A private copy to look ahead on. It keeps no log and no history."""
        kept = self._replace(
            slots=self.slots[:, :1], log=self.log[:, :0], delay_counts=self.delay_counts[:, :0]
        )
        copy = State(*(_copy_bytes(array[runs]) for array in kept))
        copy.runs["log_rows"] = 0
        return copy

    def read_only(self) -> State:
        """Views that follow this state, and through which numpy refuses to write."""
        views = State(*(array.view() for array in self))
        for view in views:
            view.flags.writeable = False
        return views

    def with_room(self, log_rows: int = 0) -> State:
        """This state with enough rows for all that a slot can bring.

        With `log_rows`, or if it keeps a log already, the log has at least that many to spare.
        """
        devices = self.devices.shape[1]
        tasks, log = self.tasks, self.log
        needed = 1 + devices + int(self.tasks["running"].sum(axis=1).max())
        if needed > tasks.shape[1]:
            tasks = _widened(tasks, needed + needed // 2)
        if log_rows or log.shape[1]:
            rows = self.runs["log_rows"] + self.runs["most_arrivals"]
            needed = tasks.shape[1] + int((rows + self.devices["waiting"].sum(axis=1)).max())
            if needed + log_rows > log.shape[1]:
                log = _widened(log, needed + needed // 2 + log_rows)
        return self._replace(tasks=tasks, log=log)


def _copy_bytes(array: np.ndarray) -> np.ndarray:
    """numpy copies records field by field, many times slower than their bytes."""
    return array.view(f"V{array.itemsize}").copy().view(array.dtype)


def _widened(array: np.ndarray, rows: int) -> np.ndarray:
    wider = np.zeros((array.shape[0], rows), array.dtype)
    wider[:, : array.shape[1]] = array
    return wider
