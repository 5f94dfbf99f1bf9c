"""Run the bundled studies, and redraw the figures of the docs from them."""

import argparse
import io
from pathlib import Path

from PIL import Image

import mecnet
from mecnet.study import Findings, read_study

DOCS = Path(__file__).parents[1] / "docs" / "figures"
FIGURES = {
    "eh-modes": ("cost_per_slot",),
    "eh-distance": ("cost_per_task", "drop_ratio"),
    "eh-harvest": ("cost_per_task", "drop_ratio"),
    "eh-arrivals": ("cost_per_task", "drop_ratio", "mean_delay_s"),
    "eh-users": ("cost_per_task", "drop_ratio", "energy_j"),
    "eh-training": ("training", "overview"),
    "eh-v": ("cost_per_task", "mean_battery_j"),
    "three-tier-training": ("training", "cost_per_task"),
    "three-tier-users": ("cost_per_slot",),
    "three-tier-weight": ("cost_per_slot",),
    "three-tier-stations": ("cost_per_slot",),
    "three-tier-helpers": ("cost_per_slot",),
    "three-tier-delay": ("mean_delay_s", "drop_ratio"),
}
RENAMED = {"eh-training-overview": "comparison"}  # the README's


def draw(name: str, findings: Findings) -> None:
    figures = findings.figures()
    for kind in FIGURES[name]:
        stem = RENAMED.get(f"{name}-{kind}", f"{name}-{kind}")
        image = Image.open(io.BytesIO(figures[kind].image("png", dpi=120)))
        image.convert("RGB").quantize(128).save(DOCS / f"{stem}.png", optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(FIGURES))
    parser.add_argument("--out", type=Path, default=Path("results", "papers"))
    parser.add_argument("--redraw", action="store_true", help="from the tables, without running")
    options = parser.parse_args()
    DOCS.mkdir(exist_ok=True)
    for name in options.studies:
        out, cache = options.out / name, options.out / "cache"
        findings = read_study(out) if options.redraw else mecnet.sweep(name, out=out, cache=cache)
        print(findings, end="\n\n", flush=True)
        draw(name, findings)


if __name__ == "__main__":
    main()
