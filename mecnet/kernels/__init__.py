"""The model as pure compiled functions of state, action and one slot's draws.

Everything here can be called from Python and from your own `@kernel` or `@numba.njit` functions.
"""

from mecnet.kernels.admission import cpu_is_open, route_is_open
from mecnet.kernels.advancing import advance
from mecnet.kernels.closing import close_slot
from mecnet.kernels.compiling import allocating, inline, kernel, specialize
from mecnet.kernels.estimating import free_share, remaining, spare_battery_j
from mecnet.kernels.formulas import (
    cpu_power_w,
    drop_cost,
    path_gain,
    rate_bps,
    server_speed_hz,
    snr_per_watt,
    time_left_s,
)
from mecnet.kernels.granting import grant
from mecnet.kernels.planning import (
    Goal,
    Plan,
    Shares,
    can_wait,
    goal_of,
    no_plan,
    plan_local,
    plan_offload,
)
from mecnet.kernels.routes import Route, route_at, route_count, route_exists
from mecnet.kernels.sharing import share_by_size
from mecnet.kernels.state import (
    ACTION,
    COMPUTE,
    DROP,
    MACRO_TIER,
    NOWHERE,
    OFFLOAD,
    RELAY,
    SERVE,
    SMALL_TIER,
    UPLOAD,
    WAIT,
    Record,
    State,
    record,
)
from mecnet.kernels.tasks import open_devices, open_stations

__all__ = [
    "ACTION",
    "COMPUTE",
    "DROP",
    "MACRO_TIER",
    "NOWHERE",
    "OFFLOAD",
    "RELAY",
    "SERVE",
    "SMALL_TIER",
    "UPLOAD",
    "WAIT",
    "Goal",
    "Plan",
    "Record",
    "Route",
    "Shares",
    "State",
    "advance",
    "allocating",
    "can_wait",
    "close_slot",
    "cpu_is_open",
    "cpu_power_w",
    "drop_cost",
    "free_share",
    "goal_of",
    "grant",
    "inline",
    "kernel",
    "no_plan",
    "open_devices",
    "open_stations",
    "path_gain",
    "plan_local",
    "plan_offload",
    "rate_bps",
    "record",
    "remaining",
    "route_at",
    "route_count",
    "route_exists",
    "route_is_open",
    "server_speed_hz",
    "share_by_size",
    "snr_per_watt",
    "spare_battery_j",
    "specialize",
    "time_left_s",
]
