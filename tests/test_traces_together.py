"""Several files that speak of the same devices and the same hours."""

import pytest

import mecnet
from tests.support import one_cell, spy_on

KEYS = {"power": "phone__harvest", "tasks": "phone__tasks__arrivals", "moves": "phone__mobility"}


@pytest.fixture
def scenario(tmp_path):
    def load(count=2, start=None, **texts):
        overrides = {"phone__battery": {"capacity": 1}, "phone__place": {"at": [[9, 0]] * count}}
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text.replace(" / ", "\n"))
            overrides[KEYS[name]] = {
                "model": "trace",
                "file": tmp_path / f"{name}.csv",
                "start": start,
            }
        return one_cell(**overrides)

    return load


def test_an_id_means_one_device_in_every_file(scenario):
    loaded = scenario(
        moves="time,device,x,y / 0,bob,50,0 / 0,alice,70,0",
        power="time,device,power / 0,alice,0 / 0,bob,1 / 1,alice,0 / 1,bob,1",
        tasks="time,device,size / 0,alice,700 / 0,bob,500",
    )
    first = spy_on(loaded, "local").seen[0]
    seen = [first.x_m[0].tolist(), first.harvest_j[0].tolist(), first.task_bits[0].tolist()]
    assert seen == [[50, 70], [0.01, 0], [500, 700]]


def test_tasks_and_power_agree_without_a_movement_trace(scenario):
    loaded = scenario(
        power="time,device,power / 0,7,0 / 0,9,1 / 1,7,0 / 1,9,1", tasks="time,device / 0,9"
    )
    first = spy_on(loaded, "local").seen[0]
    assert first.has_task.tolist() == (first.harvest_j > 0).tolist() == [[False, True]]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"moves": "time,device,x,y / 0,7,0,0 / 0,9,0,0"}, "power for 1 of the 2 devices"),
        ({"moves": "time,device,x,y / 0,7,0,0 / 0,8,0,0"}, "the device '9', which `mobility.file`"),
        ({"tasks": "time,device / 0,7 / 0,8"}, "with `harvest.file`, has 3 devices"),
    ],
)
def test_power_that_does_not_match_the_other_files_is_refused(scenario, other, message):
    with pytest.raises(mecnet.ScenarioError, match=message):
        scenario(power="time,device,power / 0,9,1 / 1,9,1", **other)


DAY = {
    "power": "time,power / 2024-06-21 00:00,0 / 2024-06-21 09:00,2 / 2024-06-22 12:00,0",
    "tasks": "time / 2024-06-21 09:00:00.05 / 2024-06-22 10:00:00",
}


def test_files_of_the_same_day_need_one_start(scenario):
    with pytest.raises(mecnet.ScenarioError, match="give both the same `start`"):
        scenario(**DAY)
    with pytest.raises(mecnet.ScenarioError, match="the day of the first row or the next"):
        scenario(start="09:00", **DAY)
    spy = spy_on(scenario(start="2024-06-21 09:00", **DAY), "local", tasks=True)
    assert spy.result.tasks.arrived_s.tolist() == pytest.approx([0.05])
    assert spy.seen[0].harvest_j[0].tolist() == pytest.approx([0.02, 0.02])


def test_files_of_other_years_each_begin_at_their_first_row(scenario):
    loaded = scenario(power=DAY["power"], tasks=DAY["tasks"].replace("2024", "2011"))
    assert mecnet.run(loaded, "local", tasks=True).tasks.arrived_s.tolist() == [0]


@pytest.mark.parametrize(
    ("title", "cell", "meaning"), [("req_bytes", 7, "size"), ("src", "a", "device")]
)
def test_a_column_that_may_matter_is_not_passed_over(scenario, title, cell, meaning):
    with pytest.raises(
        mecnet.ScenarioError, match=f"tasks.csv:1: the column '{title}' may be the .*{meaning}"
    ):
        scenario(tasks=f"time,{title} / 0,{cell} / 1,{cell}")


def test_check_notices_movement_outside_the_run(scenario):
    findings = mecnet.check(scenario(moves="time,x,y / 3600,0,0 / 3700,50,0"))
    assert [finding.key for finding in findings] == ["devices.phone.mobility"] * 2
    assert "1 of 1 devices never exist" in findings[1].message


def test_overrides_keep_what_still_fits_and_catch_a_misspelt_class(scenario):
    traced = scenario(tasks="time / 0")
    assert mecnet.load(traced, {"devices.phone.tasks.arrivals.model": "Trace"}) == traced
    radio = {"fading": "rician", "k_factor": 3, "doppler": 5}
    for fading in ("none", None):
        assert mecnet.load(one_cell(radio=radio), {"radio.fading": fading}) == one_cell()
    with pytest.raises(mecnet.ScenarioError, match="did you mean 'alarm'"):
        mecnet.load(
            one_cell(phone__tasks__classes={"alarm": {}}),
            {"devices.phone.tasks.classes.alrm.weight": 2},
        )
