"""Reports and interactive maps, operated in headless Chromium."""

import contextlib
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import mecnet
from mecnet.study import CellsFailed
from tests.support import one_cell
from tests.test_maps import NAMES, named

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

NEXT_PAINT = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a file offline. The test fails on any message, dialog or request for another file."""
    problems = []

    def open_page(path):
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        own = (path.as_uri(), "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
        page.goto(path.as_uri())
        if page.locator(".stage").count():
            page.wait_for_selector("canvas[data-drawn]")
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        return page

    with contextlib.closing(browser.new_context(offline=True)) as context:
        yield open_page
    assert problems == []


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    scenario = mecnet.load("three-tier", {"slots": 500})
    return mecnet.run(scenario, "random", runs=3, tasks=False, out=tmp_path_factory.mktemp("run"))


def picture(page):
    page.evaluate(NEXT_PAINT)
    return page.locator(".stage canvas").evaluate("(canvas) => canvas.toDataURL()")


def tally(page):
    names, values = (page.locator(f"#now {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def tip_at(page, bounds_m, spot_m):
    """Point at a place on a map that has not been moved."""
    canvas = page.locator(".stage canvas")
    size = np.array([canvas.bounding_box()[side] for side in ("width", "height")])
    scale = (size / np.ptp(bounds_m, axis=0)).min()
    x, y = size / 2 + (spot_m - bounds_m.mean(axis=0)) * [scale, -scale]
    canvas.hover(position={"x": x, "y": y})
    return page.inner_text("#tip")


def test_scrubbing_shows_each_frames_own_numbers(visit, result):
    page = visit(mecnet.report(result.folder))
    pictures = set()
    for frame in (0, 77, 299):
        page.fill("#scrub", str(frame))
        rows = result.frames[result.frames.slot == 200 + frame]
        shown = tally(page)
        assert page.inner_text("#clock") == f"{rows.time_s.iloc[0]:.2f} s, slot {200 + frame}"
        assert int(shown["Offloading"]) == rows.server.count()
        assert int(shown["Computing locally"]) == rows.computing.sum()
        assert shown["Idle helpers"] == f"{rows.idle_helpers.sum():.0f} of 6"
        assert int(shown["Mean server load"][:-2]) == pytest.approx(100 * rows.load.mean(), abs=1)
        percent = 100 * rows.battery_j[rows.kind == "device"].mean() / 0.2
        assert int(shown["Mean device battery"][:-2]) == pytest.approx(percent, abs=1)
        pictures.add(picture(page))
    assert len(pictures) == 3


def test_play_goes_on_until_it_is_paused_or_the_run_ends(visit, result):
    page = visit(mecnet.report(result.folder))
    page.click("#play")
    expect(page.locator("#scrub")).not_to_have_value("0")
    page.click("#play")
    paused = page.input_value("#scrub")
    page.wait_for_timeout(400)
    assert page.input_value("#scrub") == paused
    page.fill("#scrub", "295")
    page.select_option("#speed", "40")
    page.click("#play")
    expect(page.locator("#scrub")).to_have_value("299")
    expect(page.locator("#play")).to_have_text("Play")
    page.locator(".timeline").first.click()
    assert int(page.input_value("#scrub")) == pytest.approx(150, abs=2)


def test_every_layer_of_the_replay_draws_something(visit, result):
    page = visit(mecnet.report(result.folder))
    frames = result.frames
    busy = {
        "uploading": frames.stage == "upload",
        "relaying": frames.stage == "relay",
        "rest of a task's route": frames.stage == "serve",
        "computing locally": frames.computing == 1,
        "dropped a task": frames.dropped > 0,
        "helper: idle": frames.idle_helpers > 0,
    }
    for layer, rows in busy.items():
        page.fill("#scrub", str(frames.slot[rows].iloc[0] - 200))
        before = picture(page)
        page.get_by_label(layer).uncheck()
        assert picture(page) != before, layer


def test_a_runs_report_has_its_charts_and_shares(visit, result):
    page = visit(mecnet.report(result.folder))
    assert page.locator("figure img").count() == 4
    summary = result.summary
    for title, whole in (("Tasks by site", "completed"), ("Drops by reason", "dropped")):
        shown = page.locator("figure", has_text=title).locator("b").all_inner_texts()
        parts = [value for key, value in summary.items() if key.startswith(f"{whole}_")]
        expected = [100 * part / summary[whole] for part in parts]
        assert [float(text[:-2]) for text in shown] == pytest.approx(expected, abs=0.051)


def test_the_replay_follows_moving_devices_and_failing_stations(visit, tmp_path):
    (tmp_path / "walk.csv").write_text("time_s,device,x,y\n0,0,100,0\n0.2,0,0,100\n")
    scenario = one_cell(
        phone__mobility={"model": "trace", "file": tmp_path / "walk.csv"},
        cell__outages={"schedule": [{"start": 0.05, "end": 0.1}]},
    )
    mecnet.run(scenario, "local", out=tmp_path / "run")
    page = visit(mecnet.report(tmp_path / "run"))
    bounds_m = mecnet.show(scenario).scene.bounds_m
    for slot, failed in ((0, False), (5, True), (9, True), (10, False), (19, False)):
        page.fill("#scrub", str(slot))
        page.evaluate(NEXT_PAINT)
        x_m, y_m = 100 - 5 * slot, 5 * slot
        assert f"x {x_m:.1f} m, y {y_m:.1f} m" in tip_at(page, bounds_m, np.array([x_m, y_m]))
        assert ("failed" in tip_at(page, bounds_m, np.zeros(2))) == failed
        assert tally(page)["Failed stations"] == str(int(failed))


def test_the_map_tells_of_nodes_and_pans_and_zooms(visit, tmp_path):
    scene = mecnet.show("three-tier", tmp_path / "map.html").scene
    page = visit(tmp_path / "map.html")
    tip = tip_at(page, scene.bounds_m, scene.stations_m[5])
    assert tip.startswith("macro station 5 (macro)\nx 800.0 m, y 0.0 m\nserver 3 GHz")
    distance_m = scene.network.access.distance_m[0, 0, 0]
    assert f"{distance_m:.0f} m from station 0" in tip_at(page, scene.bounds_m, scene.devices_m[0])
    fitted = picture(page)
    page.mouse.down()
    page.mouse.move(300, 300, steps=3)
    page.mouse.up()
    panned = picture(page)
    page.click("#zoom-in")
    assert len({fitted, panned, picture(page)}) == 3
    page.click("#fit")
    assert picture(page) == fitted


def test_the_map_works_inside_a_notebooks_frame(visit, tmp_path):
    bundle, _ = mecnet.show("small-cells", interactive=True)._repr_mimebundle_()
    (tmp_path / "notebook.html").write_text(bundle["text/html"], encoding="utf-8")
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    expect(frame.locator("canvas[data-drawn]")).to_be_visible()


def test_names_stay_text_in_pages(visit, tmp_path):
    class Recorder(mecnet.Agent):
        def act(self, obs):
            self.record(NAMES[0], 1)
            return mecnet.Action(mecnet.Mode.LOCAL)

    Recorder.__name__ = "<img src=x>"
    scenario, folder = named(NAMES), tmp_path / "<b>{{ 7 * 7 }}"
    scene = mecnet.show(scenario, tmp_path / "map.html", title="</title><i>").scene
    mecnet.run(scenario, Recorder(), out=folder)
    titles = {
        tmp_path / "map.html": "</title><i>",
        mecnet.report(folder): f"<img src=x>: {folder.name}",
    }
    for path, title in titles.items():
        page = visit(path)
        assert page.title() == page.inner_text("h1") == title
        assert [name for name in NAMES if name not in page.inner_text("#legend")] == []
        assert NAMES[0] in tip_at(page, scene.bounds_m, scene.stations_m[0])
        assert page.locator("script").count() == 2
    assert NAMES[0] in page.text_content("table") and NAMES[0] in page.text_content("pre")


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        ({"slots": 1, "stations": None}, "Every node is on mains power."),
        ({"phone__tasks__probability": 0}, "No task was completed."),
    ],
)
def test_a_run_in_which_little_happens_has_a_report(visit, tmp_path, changes, notice):
    mecnet.run(one_cell(**changes), out=tmp_path)
    page = visit(mecnet.report(tmp_path))
    page.click("#play")
    assert notice in page.inner_text("main")


def test_a_trainings_report_marks_the_weights_that_were_kept(visit, tmp_path):
    scenario = mecnet.load("eh-mec", {"slots": 50})
    training = mecnet.train(scenario, "q-learning", slots=2000, out=tmp_path)
    page = visit(mecnet.report(tmp_path))
    assert page.locator("tbody tr").count() == len(training.curve)
    cells = page.locator("tr", has_text="kept").locator("td").all_inner_texts()
    assert float(cells[2]) == pytest.approx(training.best["cost_per_task"], rel=1e-3)


def test_a_comparisons_report_has_its_means_and_keeps_labels_text(visit, tmp_path):
    agents = dict(zip(NAMES, ["greedy", "fixed", "random"], strict=False))
    scenario = mecnet.load("eh-mec", {"slots": 30})
    study = mecnet.compare(
        scenario, agents, runs=3, bound=False, workers=1, title=NAMES[0], out=tmp_path
    )
    page = visit(mecnet.report(tmp_path))
    assert page.inner_text("h1") == NAMES[0]
    assert page.locator("script").count() == 0
    assert page.locator("figure img").count() == len(study.metrics) + 1
    assert "(×10⁻³)" in page.locator("#results th").nth(1).inner_text()
    rows = [row.split("\t") for row in page.locator("#results tbody tr").all_inner_texts()]
    shown = {row[0]: float(row[1].split()[0]) / 1e3 for row in rows}
    assert shown == pytest.approx(study.runs.groupby("agent").cost_per_task.mean().to_dict(), 0.02)


def test_a_sweeps_report_has_every_point_and_names_the_cells_that_failed(visit, tmp_path):
    (tmp_path / "shy.py").write_text(
        "import mecnet\n"
        "class Shy(mecnet.Agent):\n"
        "    def act(self, obs):\n"
        "        assert obs.battery_j.shape[1] < 5, '<b>too many</b>'\n"
        "        return mecnet.Action(mecnet.Mode.LOCAL)\n"
    )
    with pytest.warns(CellsFailed):
        mecnet.sweep(
            scenario=mecnet.load("eh-mec", {"slots": 30}),
            agents={"greedy": "greedy", "shy": f"{tmp_path}/shy.py:Shy"},
            axes={"devices.phone.count": [2, 4, 6]},
            runs=2,
            workers=1,
            out=tmp_path / "out",
        )
    page = visit(mecnet.report(tmp_path / "out"))
    assert page.locator("#results tbody tr").count() == 5
    assert page.locator("figure img").count() == 4
    assert "<b>too many</b>" in page.inner_text(".warning")
