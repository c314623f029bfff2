"""The learners in the stack, with the settings that suit the size of the data."""

import math

import numpy as np

from choicebench.datasets import ChoiceData
from choicebench.learners.auto.trees import BaggedTrees
from choicebench.learners.base import Learner
from choicebench.learners.beyond.dominance_net import DominanceNet
from choicebench.learners.beyond.relation_net import RelationNet
from choicebench.learners.choice_net.learner import LARGE, ChoiceNet
from choicebench.learners.logit.multinomial import MultinomialLogit
from choicebench.learners.thesis.gen_linear import GenLinear

MAX_LOGIT_COLUMNS = 500  # its cost grows with their square
LOGIT_PENALTY = 5.0
MANY_OBJECTS = 250_000  # beyond these, trees take longer strides
MANY_CONTINUOUS = 20  # among so many continuous features, the best split is mostly a lucky one
MAX_PAIRS = 2e7  # that `relation-net` trains on, in all its epochs


def networks(data: ChoiceData, effort: float) -> tuple[Learner, Learner]:
    """`choice-net` with context, and a smoother, cheaper one without, which mixes over tastes."""
    bins = None if len(data) >= LARGE else 0
    tastes = 16 if data.setting == "singleton" else 0  # for subsets they would add nothing
    return (
        ChoiceNet(bins=bins, effort=effort, device="cpu"),
        ChoiceNet(
            context=False, tastes=tastes, units=32, weight_decay=0.3, effort=0.6 * effort, device="cpu"
        ),
    )


def logit(data: ChoiceData, alternatives: list[str]) -> Learner | None:
    """The linear part. None if the data is too wide for it."""
    if data.n_features > MAX_LOGIT_COLUMNS:
        return None
    if data.setting == "subset":
        return GenLinear(penalty=LOGIT_PENALTY, errors="never")
    cross = 0 < len(alternatives) * data.n_features <= MAX_LOGIT_COLUMNS
    return MultinomialLogit(cross=cross, penalty=LOGIT_PENALTY, errors="never")


def trees(data: ChoiceData, effort: float, context: bool) -> Learner:
    """Trees that each see few columns, and whose leaves are shrunk hard where they hold few objects."""
    columns = 3 * data.n_features + 2 if context else data.n_features
    stride = max(1, math.sqrt(data.n_entries / MANY_OBJECTS))
    return BaggedTrees(
        context=context,
        random_splits=not context and _continuous_features(data) >= MANY_CONTINUOUS,
        leaves=32 if len(data) >= LARGE else 24,
        trees=math.ceil(700 * effort),
        patience=28,
        learning_rate=min(0.07 * stride, 0.4),
        penalty=min(50, len(data) / 20),
        column_share=min(1, max(0.25 if context else 0.35, 2 / columns)),
    )


def specialists(data: ChoiceData, effort: float) -> dict[str, Learner]:
    """Networks for choices that follow a rule of context, such as "the most central" or "the undominated"."""
    epochs = RelationNet().budget(len(data))[0]
    affordable = min(1, MAX_PAIRS / (epochs * np.square(data.sizes.clip(max=128)).sum()))
    # A rule has no noise to average out, and is learned best in the last steps.
    relations = RelationNet(effort=effort * affordable, averaging=0, patience=12, device="cpu")
    found: dict[str, Learner] = {"relation-net": relations}
    if data.setting == "subset":
        found["dominance-net"] = DominanceNet(effort=effort, averaging=0, patience=None, device="cpu")
    return found


def _continuous_features(data: ChoiceData) -> int:
    sample = data.objects[:: len(data.objects) // 1000 + 1]
    return sum(len(np.unique(column)) > 20 for column in sample.T)
