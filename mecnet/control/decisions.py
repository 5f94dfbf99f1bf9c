"""What a `DeviceAgent` can decide. Fields left out are the most allowed."""

import dataclasses
import math
from typing import Any

from mecnet.control.action import DEFAULTS
from mecnet.kernels import COMPUTE, DROP, OFFLOAD, WAIT

_NO_SETTINGS = tuple(DEFAULTS.values())[1:-1]


@dataclasses.dataclass(slots=True)
class Wait:
    """Leave the task in the queue."""

    store_share: float = 1.0

    def row(self) -> tuple[Any, ...]:
        """The fields of an ACTION record."""
        return (WAIT, *_NO_SETTINGS, self.store_share)


@dataclasses.dataclass(slots=True)
class Drop:
    """Give the task up."""

    store_share: float = 1.0

    def row(self) -> tuple[Any, ...]:
        return (DROP, *_NO_SETTINGS, self.store_share)


@dataclasses.dataclass(slots=True)
class Local:
    """Compute on the device."""

    cpu_hz: float = math.inf
    store_share: float = 1.0

    def row(self) -> tuple[Any, ...]:
        return (COMPUTE, 0, self.cpu_hz, *_NO_SETTINGS[2:], self.store_share)


@dataclasses.dataclass(slots=True)
class Offload:
    """Send the task along `route`: one of `device.routes`, or its index."""

    route: Any = 0
    tx_power_w: float = math.inf
    band_share: float = 1.0
    server_share: float = 1.0
    backhaul_share: float = 1.0
    relay_power_w: float = math.inf
    store_share: float = 1.0

    def row(self) -> tuple[Any, ...]:
        return (
            OFFLOAD,
            getattr(self.route, "index", self.route).__index__(),
            math.inf,
            self.tx_power_w,
            self.band_share,
            self.backhaul_share,
            self.server_share,
            self.relay_power_w,
            self.store_share,
        )


Decision = Wait | Drop | Local | Offload
