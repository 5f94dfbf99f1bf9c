"""The oracle against numbers worked out without it."""

import pytest

from tests.oracle import simulate

FULL_OFFLOAD = {
    "mode": "offload",
    "link": 0,
    "uplink": None,
    "cpu_hz": 1e9,
    "tx_power_w": 0.2,
    "band_share": 1.0,
    "backhaul_share": 1.0,
    "server_share": 1.0,
    "relay_power_w": 1.0,
    "store_share": 1.0,
}


def example_spec(devices=1):
    return {
        "slot": 0.01,
        "slots": 6,
        "radio": {"path_loss": {"model": "power_law", "exponent": 3.5, "gain_at_1m": 1e-3}},
        "stations": {
            "small": {
                "tier": "small",
                "place": {"at": [[0, 0]]},
                "access": {"bandwidth": 5e6},
                "server": {"cpu": 3e9},
                "tx_power": 1.0,
            },
            "macro": {
                "tier": "macro",
                "place": {"at": [[400, 0]]},
                "backhaul": {"bandwidth": 1e7},
                "server": {"cpu": 3e9},
                "helpers": {"count": 2, "cpu": 1.5e9, "link": 1e9},
            },
        },
        "devices": {
            "sensor": {
                "place": {"at": [[0, 60]] * devices},
                "cpu": 1e9,
                "kappa": 1e-28,
                "tx_power": 0.2,
                "standby_power": 0.002,
                "tasks": {"probability": 1.0, "size": 2e5, "cycles_per_bit": 500},
            }
        },
        "cost": {"drop": 1.0},
    }


def run(spec, requests, arrival_slots=(0,), macro_helpers=((0.0, 2),)):
    """Run with no fading or harvest; each device repeats its one request in every slot."""
    slots, devices = spec["slots"], len(requests)
    world = {
        "arrivals": [[[(2e5, None)] * (slot in arrival_slots)] * devices for slot in range(slots)],
        "idle_helpers": [[], list(macro_helpers)],
    }
    return simulate(spec, world, [[FULL_OFFLOAD | request for request in requests]] * slots)


def column(record, field):
    return [task[field] for task in record["tasks"]]


def test_worked_example_to_its_last_digit():
    first, second = run(example_spec(), [{"uplink": 0}], arrival_slots=(0, 1))["tasks"]
    expected_milli = {
        "upload_s": "3.186680",
        "relay_s": "4.580579",
        "serve_s": "16.666667",
        "return_s": "0.003069",
        "finished_s": "24.436995",
        "device_energy_j": "0.679837",
        "station_energy_j": "4.580579",
    }
    assert {field: f"{first[field] * 1e3:.6f}" for field in expected_milli} == expected_milli
    assert (first["outcome"], first["site"], first["station"]) == ("completed", "macro", 1)
    assert second["started_s"] == pytest.approx(0.03)


def test_helpers_change_the_speed_mid_slot():
    # Serving starts at 7.767259 ms. At 15 ms the speed halves, which doubles the time left.
    record = run(example_spec(), [{"uplink": 0}], macro_helpers=[(0.0, 2), (0.015, 0)])
    assert column(record, "serve_s") == pytest.approx([7.232741e-3 + 2 * 9.433926e-3], abs=1e-8)


def test_subcarriers_go_by_largest_remainder_then_rotating_order():
    # The wants 7, 7 and 3 shrink to fit 5: 2.06, 2.06 and 0.88, and the last is rounded up.
    spec = example_spec(devices=3)
    spec["stations"]["small"]["access"]["subcarriers"] = 8
    record = run(spec, [{}, {}, {"band_share": 0.5}])
    assert column(record, "band_share") == [3 / 8, 3 / 8, 2 / 8]
    assert column(record, "server_share") == pytest.approx([1 / 3] * 3)
    # Equal wants of 5/3 leave two over, and slot 1 takes devices in the order 1, 2, 0.
    record = run(spec, [{}, {}, {}], arrival_slots=(1,))
    assert column(record, "band_share") == [2 / 8, 3 / 8, 3 / 8]


def test_a_station_budget_scales_core_and_relay_power_by_one_factor():
    # A 2.7 W core and a 1 W relay get an eighth each, and an eighth of the power is half the speed.
    spec = example_spec(devices=2)
    spec["stations"]["small"]["server"]["kappa"] = 1e-28
    spec["stations"]["small"]["power_budget"] = 3.7 / 8
    record = run(spec, [{}, {"uplink": 0}])
    assert column(record, "server_share") == pytest.approx([0.5, 1.0])
    assert column(record, "relay_power_w") == pytest.approx([0.0, 0.125])


@pytest.mark.parametrize(
    ("deadline_s", "battery_j", "reason", "finished_s"),
    [(0.1, 0.01, None, 0.1), (0.05, 0.005, "deadline", 0.05), (0.1, 0.0045, "energy", 0.045)],
)
def test_finishing_beats_the_deadline_which_beats_the_battery(
    deadline_s, battery_j, reason, finished_s
):
    # The task needs 100 ms at 0.1 W, which is the whole run.
    spec = example_spec() | {"slots": 10}
    spec["devices"]["sensor"]["tasks"]["deadline"] = deadline_s
    spec["devices"]["sensor"]["battery"] = {"capacity": battery_j}
    record = run(spec, [{"mode": "local"}])
    assert column(record, "reason") == [reason]
    assert column(record, "finished_s") == pytest.approx([finished_s])
    assert record["device_battery_j"] == [0.0]
    assert sum(record["slot_cost"]) == pytest.approx(battery_j + finished_s + (reason is not None))
