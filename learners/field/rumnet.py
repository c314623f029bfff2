"""RUMnet (Aouad and Désir, "Representing Random Utility Choice Models with Neural Networks")."""

from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from choicebench.datasets.data import Setting
from choicebench.learners import Integer, NeuralLearner, Real, tunable
from choicebench.learners.neural.mixtures import mixed_softmax
from choicebench.learners.neural.packed import PackedLinear


class RUMnet(NeuralLearner):
    """A mixture of neural utilities over samples of what is unobserved in the products and in the customer.

    P(i | S) = mean over k and l of the softmax over S of U(x_i, eps_k(x_i), z, nu_l(z))

    Here x are an object's own features and z those that its task shares. No utility depends on the rivals.
    """

    version = 1
    settings: ClassVar[tuple[Setting, ...]] = ("singleton",)
    takes_covariates: ClassVar[bool] = True
    uses_context = True  # as for any mixture, a third object can change the odds of two others

    layers: int = tunable(3, Integer(1, 5))  # of each of eps, nu and U
    units: int = tunable(20, Integer(10, 40, log=True))
    samples: int = tunable(5, Integer(2, 10))  # of eps, and of nu
    learning_rate: float = tunable(0.01, Real(0.001, 0.03, log=True))
    weight_decay: float = tunable(0.1, Real(0.003, 1.0, log=True))
    steps: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "layers", "units", "samples")

    @property
    def passes(self) -> int:
        """U sees each object with every pair of samples."""
        return self.samples**2

    def build(self, n_features: int) -> nn.Module:
        """U's first layer is a term for the product plus one for the customer, each found once."""
        rest: list[nn.Module] = [nn.ELU(inplace=True)]
        for _ in range(self.layers - 1):
            rest += [nn.Linear(self.units, self.units), nn.ELU(inplace=True)]
        return nn.ModuleDict(
            {
                "product": _Side(n_features - self.n_covariates, self.layers, self.units, self.samples),
                "customer": _Side(self.n_covariates, self.layers, self.units, self.samples),
                "rest": nn.Sequential(*rest, nn.Linear(self.units, 1, bias=False)),
            }
        )

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """The logarithms of the mixed probabilities, but for a constant."""
        own, z = self.split_covariates(x, mask)
        first = self.network_.product(own)[:, None] + self.network_.customer(z)  # [k, l, task, object, unit]
        utilities = self.network_.rest(first.flatten(end_dim=-2)).view(self.passes, *mask.shape)
        return mixed_softmax(utilities.permute(1, 2, 0), mask)


class _Side(nn.Module):
    """The product's or the customer's term in U's first layer: a linear map of the features and of a sample."""

    def __init__(self, features: int, layers: int, units: int, samples: int) -> None:
        super().__init__()
        self.samples = samples
        self.latent = nn.Sequential()  # a network of its own for each sample
        for inputs, outputs in pairwise([features] + [units] * layers):
            self.latent.extend([PackedLinear(samples, inputs, outputs), nn.ELU()])
        self.term = nn.Linear(features + units, units)

    def forward(self, x: Tensor) -> Tensor:
        copies = x.expand(self.samples, *x.shape)
        return self.term(torch.cat([copies, self.latent(copies)], dim=-1))
