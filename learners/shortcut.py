"""`FATENet().fit(data)` as a short form of `Model(FATENet()).fit(data)`.

A learner that a user makes passes the calls that take data on to a `Model`. The model works on a *plain* twin,
which passes nothing on. So no method is ever replaced, and within an author's code `self.predict_scores` and
`super().fit` are ordinary calls.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

from choicebench.datasets.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

    import numpy as np

    from choicebench.datasets.data import ChoiceData
    from choicebench.learners.metrics import Prediction
    from choicebench.learners.model import Model

PASSED_ON = frozenset({"fit", "predict_scores", "predict", "scores_and_choices", "prediction", "embeddings"})
_own = object.__getattribute__


class Shortcut:
    """Passes a user's calls on to the learner's model, and shows that model's learned state."""

    __slots__ = ("__dict__", "__weakref__", "_is_plain", "_passes_to")  # apart from the learned state

    if TYPE_CHECKING:
        _is_plain: bool
        _passes_to: Model | None
        scores_and_choices: Callable[[ChoiceData], tuple[np.ndarray, np.ndarray]]
        prediction: Callable[[ChoiceData], Prediction]

    def __new__(cls, **params: Any) -> Self:
        """A learner starts as a shortcut without a model."""
        learner = super().__new__(cls)
        learner._is_plain, learner._passes_to = False, None
        return learner

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattribute__(self, name: str) -> Any:
            if name in PASSED_ON and not _own(self, "_is_plain"):
                return partial(_fit, self) if name == "fit" else getattr(model_of(self), name)
            try:
                return _own(self, name)
            except AttributeError:
                model = _own(self, "_passes_to")
                if model is None or name.startswith("__"):
                    raise
                return getattr(model.learner, name)


def plain_learner(kind: Any, params: dict[str, Any]) -> Any:
    """A learner whose methods are the author's own, for a `Model` to call."""
    learner = kind.__new__(kind)
    learner._is_plain = True
    learner.__init__(**params)
    return learner


def model_of(learner: Shortcut) -> Model:
    """The model behind a learner that a user has fitted or loaded."""
    if learner._passes_to is None:
        raise InputError(f"{type(learner).__name__} is not fitted. Call fit(data) first.")
    return learner._passes_to


def shortcut_to(model: Model) -> Any:
    """A fitted model in the form that users hold."""
    learner = model.kind(**model.params)
    learner._passes_to = model
    return learner


def _fit(learner: Any, data: ChoiceData, validation: ChoiceData | None = None) -> Any:
    from choicebench.learners.model import Model  # which builds on `Learner`

    learner._passes_to = Model(learner).fit(data, validation)
    return learner
