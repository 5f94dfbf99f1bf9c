"""What the four learners have in common."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from mecnet_agents.learning.experience import Collector, best_choices
from mecnet_agents.learning.views import Decisions, FlatView, SharedView, View
from pydantic import model_validator

import mecnet
from mecnet import units

Count = Annotated[units.Whole, units.POSITIVE]


class ViewLearner(mecnet.Learner):
    """Keeps its weights in numpy arrays, so that running a trained one needs no torch."""

    class Settings(mecnet.Settings):
        PAPER: ClassVar[dict[str, Any]] = {}  # the defaults under `preset: paper`

        preset: Literal["default", "paper"] = "default"
        discount: units.Share = 0.85  # per slot

        @model_validator(mode="before")
        @classmethod
        def _with_preset(cls, given: Any) -> Any:
            return cls.PAPER | given if given.get("preset") == "paper" else given

    lyapunov_reward = False  # in the paper preset
    arrays: dict[str, np.ndarray]
    _collector: Collector | None = None

    def scores(self, decisions: Decisions) -> np.ndarray:
        """Shaped like the mask; the highest is the best."""
        raise NotImplementedError

    def make_view(self, scenario: mecnet.Scenario) -> View:
        if self.settings.preset == "paper":
            return FlatView(scenario, self.lyapunov_reward)
        return SharedView(scenario)

    def weights(self) -> dict[str, np.ndarray]:
        return self.arrays

    def load_weights(self, weights: dict[str, np.ndarray]) -> None:
        for name, array in self.arrays.items():
            array[...] = weights[name]

    def reset(self) -> None:
        self.view = self.make_view(self.scenario)

    def act(self, obs: mecnet.Observation) -> mecnet.Action:
        decisions = self.view.look(obs)
        return self.view.action(obs, best_choices(self.scores(decisions), decisions.mask))

    def collector(self, arena: mecnet.Arena) -> Collector:
        if self._collector is None:
            view = self.make_view(arena.scenario)
            if isinstance(view, SharedView):
                view.calibrate(arena.scenario)
            self._collector = Collector(view, arena, self.settings.discount)
        return self._collector

    def close(self) -> None:
        self._collector = None
