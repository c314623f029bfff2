"""The low-rank context-dependent utility model (Seshadri, Peysakhovich and Ugander 2019)."""

from typing import ClassVar

from torch import Tensor, nn

from choicebench.datasets.data import Setting
from choicebench.learners import Integer, NeuralLearner, Real, tunable


class CDM(NeuralLearner):
    """Each object pushes or pulls each other one, by the product of its context and the other's target vector.

    P(i | S) is proportional to exp(t_i . sum of c_j over the other j in S).

    The paper's items have no features. Here t and c are linear in them, which for an item's indicators is its model.
    """

    version = 1
    settings: ClassVar[tuple[Setting, ...]] = ("singleton",)
    uses_context = True

    rank: int = tunable(8, Integer(1, 16, log=True))
    level_units: int = 32  # room for both vectors of an item, at any rank of the search
    weight_decay: float = tunable(0.03, Real(0.001, 1.0, log=True))
    steps: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "rank")

    def build(self, n_features: int) -> nn.Module:
        """With contexts of zero, training starts from equal probabilities."""
        target, context = nn.Linear(n_features, self.rank), nn.Linear(n_features, self.rank)
        nn.init.zeros_(context.weight)
        nn.init.zeros_(context.bias)
        return nn.ModuleDict({"target": target, "context": context})

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """The sum over the others is that over all, less the object's own term."""
        contexts = self.network_.context(x) * mask[..., None]
        others = contexts.sum(dim=1, keepdim=True) - contexts
        return (self.network_.target(x) * others).sum(dim=-1)
