"""DeepHalo (Zhang, Wang, Gao and Li 2025, arXiv:2601.04616), in its form for objects with features."""

from torch import Tensor, nn

from choicebench.learners import Integer, NeuralLearner, Real, masked_mean, mlp, tunable


class DeepHalo(NeuralLearner):
    """Interactions of bounded order: each layer lets one more rival take part in an effect.

    z_j^0 = chi(x_j)
    Z^l   = mean over k in S of W^l z_k^(l-1)
    z_j^l = z_j^(l-1) + mean over the heads h of Z_h^l phi_h^l(z_j^0)
    u_j   = beta . z_j^L
    """

    version = 1
    uses_context = True

    layers: int = tunable(2, Integer(1, 5))  # the highest order
    heads: int = tunable(4, Integer(2, 8))
    units: int = tunable(32, Integer(16, 64, log=True))
    learning_rate: float = tunable(0.005, Real(0.001, 0.02, log=True))
    weight_decay: float = tunable(0.1, Real(0.003, 1.0, log=True))
    steps: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "layers", "heads")
        self.require_at_least(2, "units")

    def build(self, n_features: int) -> nn.Module:
        """The embedding chi, the layers, and beta."""
        chi = nn.Sequential(mlp(n_features, [self.units] * 2, self.units, "relu"), nn.LayerNorm(self.units))
        layers = nn.ModuleList(_Layer(self.units, self.heads) for _ in range(self.layers))
        return nn.ModuleDict({"chi": chi, "layers": layers, "beta": nn.Linear(self.units, 1)})

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """Only z^0 passes through anything that is not linear, which is what bounds the order."""
        z = z_0 = self.network_.chi(x)
        for layer in self.network_.layers:
            z = z + layer(z, z_0, mask)
        return self.network_.beta(z).squeeze(-1)


class _Layer(nn.Module):
    def __init__(self, units: int, heads: int) -> None:
        super().__init__()
        self.summary = nn.Linear(units, heads)
        self.phi = nn.Sequential(
            nn.Linear(units, heads * units),
            nn.ReLU(),
            nn.Unflatten(-1, (heads, units)),
            nn.Linear(units, units),  # shared by the heads
            nn.LayerNorm(units),
        )

    def forward(self, z: Tensor, z_0: Tensor, mask: Tensor) -> Tensor:
        summary = self.summary(masked_mean(z, mask, keepdim=True))  # (tasks, 1, heads)
        return (summary[..., None] * self.phi(z_0)).mean(dim=2)
