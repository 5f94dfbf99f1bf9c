"""What each stage of a task takes: its work, its speed, and the power that it draws."""

from mecnet.kernels.compiling import inline
from mecnet.kernels.formulas import cpu_power_w, link_rate_bps, server_speed_hz, snr_per_watt
from mecnet.kernels.state import (
    DONE,
    LOCAL,
    NOWHERE,
    RELAY,
    RETURN,
    SERVE,
    UPLOAD,
    Record,
    State,
)
from mecnet.kernels.subcarriers import per_subcarrier, subcarrier_rate_bps


@inline
def next_stage(task: Record, stage: int) -> int:
    if stage == UPLOAD and task.uplink == NOWHERE:
        return SERVE
    return DONE if stage >= RETURN else stage + 1


@inline
def stage_work(run: Record, task: Record, stage: int) -> float:
    """Bits to send, cycles to compute, or seconds for the result to return."""
    if stage <= RELAY:
        return task.bits
    if stage == RETURN:
        return task.path_m * run.return_s_per_m
    return task.bits * task.cycles_per_bit


@inline
def stage_pace(state: State, r: int, task: Record, stage: int) -> tuple[float, float, float]:
    """Work per second as things stand, and the watts that the device and the station draw."""
    device = state.devices[r, task.device]
    if stage == LOCAL:
        return task.cpu_hz, cpu_power_w(device.kappa, task.cpu_hz), 0.0
    if stage == RETURN:
        return 1.0, device.standby_power_w, 0.0
    station = state.stations[r, task.station[stage]]
    resource, share = state.resources[r, task.station[stage], stage], task.share[stage]
    size_hz = resource.size_hz
    if stage == SERVE:
        speed_hz = share * server_speed_hz(station, size_hz, task.cycles_per_bit)
        station_w = station.busy_power_w + cpu_power_w(station.kappa, share * size_hz)
        return speed_hz, device.standby_power_w, station_w
    if stage == UPLOAD:
        link, interference_w = state.links[r, task.device, task.link], station.interference_w
        power_w, device_w, station_w = task.tx_power_w, task.tx_power_w, 0.0
    else:
        link, interference_w = state.uplinks[r, task.station[UPLOAD], task.uplink], 0.0
        power_w, device_w, station_w = (
            task.relay_power_w,
            device.standby_power_w,
            task.relay_power_w,
        )
    run = state.runs[r]
    if per_subcarrier(state) and task.running and not resource.wired:
        noise, one = run.noise_w_per_hz, 1 / resource.units
        snr = power_w * snr_per_watt(link.mean_gain, one, size_hz, noise, interference_w)
        return subcarrier_rate_bps(state, r, task, stage, snr), device_w, station_w
    rate_bps = link_rate_bps(run, resource, share, power_w * link.gain, interference_w)
    return rate_bps, device_w, station_w


@inline
def paying_station(task: Record, stage: int) -> int:
    """The station that draws power in `RELAY` or `SERVE`."""
    return task.station[SERVE if stage == SERVE else UPLOAD]


@inline
def server_power_w(state: State, r: int, task: Record) -> float:
    """What an offloaded task holds of the power budget of the station that computes it."""
    s = task.station[SERVE]
    cpu_hz = task.share[SERVE] * state.resources[r, s, SERVE].size_hz
    return cpu_power_w(state.stations[r, s].kappa, cpu_hz)
