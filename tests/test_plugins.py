"""Writing and loading agents."""

import numpy as np
import pytest

import mecnet
from mecnet import Action, Mode
from tests.support import Always, metrics, one_cell

SHORT = mecnet.load("eh-mec", {"slots": 50, "devices.phone.harvest.power": "40 mW"})

PLUGIN = """
import mecnet

class Slow(mecnet.DeviceAgent):
    class Settings(mecnet.Settings):
        speed: mecnet.units.Hertz = 5e8

    def decide(self, device):
        return mecnet.Local(self.settings.speed)
"""


class Frugal(mecnet.DeviceAgent):
    def decide(self, device):
        if device.battery_j < 1e-3:
            return mecnet.Drop()
        if device.task_bits < 4000:
            return mecnet.Local(cpu_hz=device.task_cycles / device.task_time_left_s)
        return mecnet.Offload(device.routes[1], tx_power_w=0.1, band_share=0.5, server_share=0.3)


class FrugalArrays(mecnet.Agent):
    def act(self, obs):
        mode = np.select(
            [obs.battery_j < 1e-3, obs.task_bits < 4000], [Mode.DROP, Mode.LOCAL], Mode.OFFLOAD
        )
        cpu_hz = obs.task_cycles / 4e-3
        return Action(
            mode, route=1, cpu_hz=cpu_hz, tx_power_w=0.1, band_share=0.5, server_share=0.3
        )


def test_both_kinds_of_agent_give_the_same_result():
    by_device, by_array = (mecnet.run(SHORT, agent, runs=3) for agent in (Frugal(), FrugalArrays))
    assert metrics(by_device) == metrics(by_array)
    assert (
        min(
            by_array.summary[key] for key in ("completed_local", "completed_macro", "dropped_agent")
        )
        > 0
    )


def test_each_device_of_each_run_has_its_own_copy():
    class Counting(mecnet.DeviceAgent):
        def __init__(self):
            self.costs = []

        def decide(self, device):
            return mecnet.Drop() if self.rng.random() < 0.5 else mecnet.Offload()

        def observe(self, outcome):
            self.costs.append(outcome.cost)
            self.record("slots seen", len(self.costs))
            self.record("cost", outcome.cost)

    prototype = Counting()
    result = mecnet.run(SHORT, prototype, runs=2, slots=True)
    assert prototype.costs == []
    assert result.summary["recorded"]["slots seen"] == 25.5
    np.testing.assert_allclose(
        result.per_run["recorded_cost"] * 10, result.per_run["cost_per_slot"]
    )
    assert result.records.groupby("name").size().to_dict() == {"cost": 100, "slots seen": 100}
    assert (
        mecnet.run(SHORT, prototype, seed=1).summary["completed"] == result.per_run["completed"][1]
    )


def test_routes_are_padded_and_relayed_ones_follow_their_small_station():
    direct = {"access": {"bandwidth": 1e6}}
    obs = mecnet.Simulation(mecnet.load("three-tier", {"stations.macro": direct})).observe()
    assert obs.route_valid.shape == (1, 14, 6 * 3)
    assert obs.route_valid.sum(axis=2).tolist() == [[4 * 3 + 2] * 14]
    assert obs.route_station[0, 0, :3].tolist() == [0, 0, 0]
    assert obs.route_server[0, 0, :3].tolist() == [0, 4, 5]
    assert (np.diff(obs.route_distance_m[..., ::3]) >= 0).all()
    idle = obs.station_idle_helpers[0, 4]
    assert obs.route_server_hz[0, 0, :2].tolist() == [3e9, 3e9 + idle * 1.5e9]


def test_an_observation_is_read_only_and_never_shows_a_later_slot():
    sim = mecnet.Simulation(SHORT)
    obs = sim.observe()
    kept, battery_j = obs.copy(), obs.battery_j
    for array in (battery_j, obs.state.devices["battery_j"]):
        with pytest.raises(ValueError, match="read-only"):
            array[:] = 1
    sim.step(Action(Mode.LOCAL))
    assert (battery_j == 4e-3).all()
    assert (kept.battery_j == 4e-3).all()
    with pytest.raises(mecnet.AgentError, match="out of date"):
        _ = obs.harvest_j


def test_values_out_of_range_are_clipped():
    wild = Always(Mode.OFFLOAD, tx_power_w=99, band_share=np.inf, server_share=7, store_share=3)
    assert metrics(mecnet.run(SHORT, wild)) == metrics(mecnet.run(SHORT, Always(Mode.OFFLOAD)))
    assert mecnet.run(one_cell(), Always(Mode.LOCAL, cpu_hz=-np.inf)).summary["in_flight"] == 20


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"band_share": [1, np.nan]}, "agent Always: band_share is NaN for device 1 of run 0"),
        ({"store_share": np.nan}, "store_share is NaN for device 0"),
        ({"route": [0, 1]}, "agent Always: route 1 for device 1 .* unknown; its routes: 0"),
        ({"route": 0.5}, "route .* a fraction .* for device 0"),
        ({"route": 2**32}, "route .* for device 0"),
        ({"cpu_hz": [1, 2, 3]}, r"agent Always: cpu_hz: expected a shape .*\(1, 2\), got \(3,\)"),
        ({"cpu_hz": "fast"}, "cpu_hz: expected numbers"),
        ({"mode": 7}, "mode 7 for device 0 .* is not a mecnet.Mode"),
        ({"power": 1}, "no field 'power'; did you mean 'tx_power_w'"),
    ],
)
def test_invalid_actions_name_the_agent_the_field_and_the_device(fields, message):
    with pytest.raises(mecnet.AgentError, match=message):
        mecnet.run(
            one_cell(phone__place={"at": [[9, 0], [0, 9]]}),
            Always(**{"mode": Mode.OFFLOAD} | fields),
        )


@pytest.mark.parametrize(
    "decision", [None, mecnet.Drop, mecnet.Local("fast"), mecnet.Offload("near")]
)
def test_invalid_decisions_name_the_device(decision):
    class Wrong(mecnet.DeviceAgent):
        def decide(self, device):
            return decision

    with pytest.raises(mecnet.AgentError, match=r"agent Wrong: decide\(\) returned .* device 0"):
        mecnet.run(one_cell(), Wrong)


def test_an_agents_own_exception_comes_through_unchanged():
    class Odd(Exception):
        def __init__(self, *, code):
            super().__init__(code)

    class Failing(mecnet.Agent):
        def act(self, obs):
            raise Odd(code=3)

    with pytest.raises(Odd):
        mecnet.run(SHORT, Failing)


def test_agents_load_by_file_module_and_label(tmp_path, monkeypatch):
    (tmp_path / "my_slow.py").write_text(PLUGIN)
    (tmp_path / "case.yaml").write_text(
        "extends: eh-mec\nslots: 5\nagent: crawl\nagents:\n"
        "  crawl: {use: 'my_slow.py:Slow', speed: 100 MHz}\n  half: {use: fixed, cpu_share: 0.5}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    expected_hz = {
        None: 1e8,
        f"{tmp_path}/my_slow.py:Slow": 5e8,
        "my_slow:Slow": 5e8,
        "half": 7.5e8,
    }
    for agent, cpu_hz in expected_hz.items():
        assert mecnet.run(tmp_path / "case.yaml", agent, tasks=True).tasks.cpu_hz.max() == cpu_hz


def test_agents_load_from_another_packages_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_agents.py").write_text(PLUGIN)
    info = tmp_path / "theirs-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mecnet.agents]\nslow = their_agents:Slow\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert mecnet.run(SHORT, "slow", tasks=True).tasks.cpu_hz.max() == 5e8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agent: gready", r"case.yaml:2: agent: no agent named 'gready'; did you mean 'greedy'"),
        ("agents:\n  lyapnov: {v: 1}", r"case.yaml:3: agents.lyapnov: .*did you mean 'lyapunov'"),
        (
            "agents:\n  greedy:\n    max_enrgy: 1",
            r"case.yaml:4: agents.greedy.max_enrgy: .*'max_energy'",
        ),
        ("agents:\n  greedy: {max_energy: 2 W}", "case.yaml:3: .*expected an energy"),
        ("agent: 'none.py:X'", "no such file"),
        ("agent: 'json:JSONDecoder'", "not a subclass"),
        ("agent: fixed\nagents: {fixed: {target: small}}", "no device has a route to a small"),
    ],
)
def test_wrong_agents_and_settings_are_explained(tmp_path, text, message):
    (tmp_path / "case.yaml").write_text(f"extends: eh-mec\n{text}\n")
    with pytest.raises(mecnet.UserError, match=message):
        mecnet.run(tmp_path / "case.yaml")


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("mecnet.run('eh-mec', Slow())", "__main__"),
        ("Slow.observe = lambda self: None", r"must be `def observe\(self, outcome\)`"),
        ("Slow.Settings = type('Settings', (), {})", r"class Settings\(mecnet.Settings\)"),
    ],
)
def test_mistakes_in_an_agents_file_are_explained(tmp_path, addition, message):
    (tmp_path / "slow.py").write_text(f"{PLUGIN}\n{addition}\n")
    with pytest.raises(mecnet.AgentError, match=message):
        mecnet.run(SHORT, f"{tmp_path}/slow.py:Slow")


def test_settings_reach_an_agent_whose_init_forgets_them(tmp_path):
    (tmp_path / "slow.py").write_text(f"{PLUGIN}\n    def __init__(self, **settings): pass\n")
    scenario = mecnet.load(SHORT, {"agents.x": {"use": f"{tmp_path}/slow.py:Slow", "speed": 1e8}})
    assert mecnet.run(scenario, "x", tasks=True).tasks.cpu_hz.max() == 1e8


def test_a_route_can_be_drawn_at_random():
    class Wandering(mecnet.DeviceAgent):
        def decide(self, device):
            return mecnet.Offload(self.rng.choice(device.routes), tx_power_w=0.01)

    assert mecnet.run(SHORT, Wandering, tasks=True).tasks.station.nunique() == 4


def test_a_ragged_record_is_the_agents_mistake():
    class Ragged(mecnet.Agent):
        def act(self, obs):
            self.record("x", [[1], [1, 2]])

    with pytest.raises(mecnet.AgentError, match="record"):
        mecnet.run("eh-mec", Ragged)
