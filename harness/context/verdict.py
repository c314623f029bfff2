"""The verdict, from the twins' stored log-loss."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from choicebench.harness.context.picture import Effect, strongest_effects
from choicebench.harness.context.twins import CONTEXT, PLAIN, TASTES, is_twin
from choicebench.harness.report.analysis.intervals import MIN_BLOCKS, Interval
from choicebench.harness.report.analysis.paired import Blocks
from choicebench.harness.report.page.words import count
from choicebench.harness.results import Results

NO_GAIN = Interval(np.nan, np.nan)
# Without any context, twins still differ by the luck of training and by what the extra weights happen to fit. No
# amount of test tasks removes that, so every margin is widened by this share of the log-loss.
ALLOWANCE = 0.003
MIN_FOLDS = 3  # for their spread to say how much luck there is beyond that
MIN_EXPLAINED = 0.05  # of the variance of some trait of the offers, for a remark on the covariates


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Whether context matters on one dataset. Gains are in test log-loss, with 95 % intervals."""

    dataset: str
    setting: str
    tasks: int  # of one fold's training and test part together
    folds: int
    verdict: str | None = None  # yes, tastes or no; None if the remarks say why there is none
    log_loss: float = np.nan  # of the twin without context
    over_plain: Interval = NO_GAIN  # of the twin with context, over the one without
    over_tastes: Interval = NO_GAIN  # and over the mixture of tastes, where that was needed
    effects: list[Effect] = field(default_factory=list)  # behind a yes, the clearest first
    remarks: list[str] = field(default_factory=list)

    @property
    def gain(self) -> float:
        """By how much context lowers the test log-loss."""
        return self.over_plain.estimate

    @property
    def low(self) -> float:
        """The lower end of the gain's interval."""
        return self.over_plain.low

    @property
    def high(self) -> float:
        """The upper end of the gain's interval."""
        return self.over_plain.high

    @property
    def needs_tastes(self) -> bool:
        """Whether varying tastes could explain a gain. In a subset, they leave each object's chance its own."""
        return self.setting == "singleton" and self.low > 0

    def __str__(self) -> str:
        opening = f"{self.dataset}: {self.verdict or 'no verdict'}."
        return " ".join([opening, *self._words(), *map(str, self.effects[:1]), *self.remarks])

    def _words(self) -> list[str]:
        if self.verdict is None:
            return []
        gain = (
            f"On {self.tasks:,} tasks, in {count(self.folds, 'fold')}, the gain from context is "
            f"{_shown(self.over_plain)}, from a log-loss of {self.log_loss:.3f}."
        )
        if self.verdict == "no":
            return [
                "A utility of each object alone does as well.",
                gain,
                "The interval bounds what may remain.",
            ]
        if not self.needs_tastes:
            return ["The rest of the task matters for whether an object is chosen.", gain]
        beyond = f"Over a mixture of tastes, it is {_shown(self.over_tastes)}."
        if self.verdict == "tastes":
            return ["The rest of the task helps, but no more than tastes that vary would.", gain, beyond]
        return ["The rest of the task matters, beyond what varying tastes explain.", gain, beyond]


def verdicts(results: Results, datasets: Collection[str] | None = None) -> list[Verdict]:
    """For each dataset that has twins, or for those of them named. No other learner enters."""
    names, kinds = results.cells["learner"], results.cells["learner_kind"]
    is_twin_cell = np.array(list(map(is_twin, names, kinds, strict=True)), bool)
    cells = results.cells[is_twin_cell]
    if datasets is not None:
        cells = cells[cells["dataset"].isin(datasets)]
    found = [_verdict(own, results) for _, own in cells.groupby("dataset", sort=False)]
    return [_with_effects(each, results) if each.verdict == "yes" else each for each in found]


def _with_effects(verdict: Verdict, results: Results) -> Verdict:
    situations = results.situations[results.situations["dataset"] == verdict.dataset]
    return replace(verdict, effects=strongest_effects(situations))


def _verdict(cells: pd.DataFrame, results: Results) -> Verdict:
    first = cells.iloc[0]
    found = Verdict(
        dataset=first["dataset"],
        setting=first["setting"],
        tasks=int((cells["train_tasks"] + cells["test_tasks"]).max()),
        folds=cells["fold"].nunique(),
    )
    if problem := _problem(cells, PLAIN):
        return replace(found, remarks=[problem])

    losses = results.losses[results.losses["dataset"] == found.dataset]
    by_fold = losses[losses["learner"] == PLAIN].groupby("fold")[["total", "weight"]].sum()
    log_loss = float((by_fold["total"] / by_fold["weight"]).mean())

    def gain_over(rival: str) -> Interval:
        gain = _gain(losses, rival)
        return Interval(gain.estimate, float(np.hypot(gain.margin, ALLOWANCE * log_loss)))

    remarks = _offers_remark(results.offers[results.offers["dataset"] == found.dataset])
    found = replace(found, log_loss=log_loss, over_plain=gain_over(PLAIN), remarks=remarks)
    if np.isnan(found.low):
        return replace(found, remarks=[f"It takes at least {MIN_BLOCKS} independent groups of test tasks."])
    if not found.needs_tastes:
        return replace(found, verdict="yes" if found.low > 0 else "no")
    if problem := _problem(cells, TASTES):
        return replace(found, remarks=[problem])
    over_tastes = gain_over(TASTES)
    return replace(found, verdict="yes" if over_tastes.low > 0 else "tastes", over_tastes=over_tastes)


def _gain(losses: pd.DataFrame, rival: str) -> Interval:
    """Of the context twin. Two folds count as one: their spread would give an interval that hides any effect."""
    if losses["fold"].nunique() < MIN_FOLDS:
        losses = losses.groupby(["learner", "block"], as_index=False)[["total", "weight"]].sum()
        losses = losses.assign(cell_id=losses["learner"], fold=0)
    cells = losses.drop_duplicates("cell_id").sort_values("fold")
    ours, theirs = (cells.loc[cells["learner"] == twin, "cell_id"].tolist() for twin in (CONTEXT, rival))
    return Blocks(losses).gain(ours, theirs, lower_is_better=True)


def _problem(cells: pd.DataFrame, rival: str) -> str | None:
    """Why the context twin cannot be set against this one. A verdict from some folds would change as others end."""
    pair = cells[cells["learner"].isin([CONTEXT, rival])]
    failed = pair[pair["status"] == "failed"]
    if len(failed):
        return f"{failed['learner'].iloc[0]} failed: {failed['reason'].iloc[0]}"
    if (pair["status"] == "done").sum() < 2 * cells["fold"].nunique():
        return f"{CONTEXT} and {rival} are not both here for every fold. Run: choicebench context CONFIG"
    others = {"context": None, "tastes": None, "seed": None, "device": None}
    params = [json.loads(text) | others for text in pair["params"]]
    if any(own != params[0] for own in params) or pair["learner_version"].nunique() > 1:
        return f"{CONTEXT} and {rival} differ in more than context. Run: choicebench context CONFIG"
    return None


def _offers_remark(offers: pd.DataFrame) -> list[str]:
    by_trait = offers.groupby("trait").agg(
        error=("error", "sum"), variation=("variation", "sum"), covariate=("covariate", "first")
    )
    explained = 1 - by_trait["error"] / by_trait["variation"]
    if not (explained >= MIN_EXPLAINED).any():
        return []
    trait = str(explained.idxmax())
    return [
        f"The offers depend on the chooser: the covariates, above all '{by_trait['covariate'][trait]}', explain "
        f"{explained[trait]:.0%} of the variance in {trait}. Whatever else shapes both the offers and the choices, "
        "and is not recorded, can look like context."
    ]


def _shown(gain: Interval) -> str:
    return f"{gain.estimate:z.4f} (95% interval {gain.low:z.4f} to {gain.high:z.4f})"
