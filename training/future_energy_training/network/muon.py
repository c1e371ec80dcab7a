"""One optimiser: Muon (Jordan et al., 2024) for a network's large matrices, Adam for the rest.

`torch.optim.Muon` takes matrices only, and works in bfloat16, which most CPUs have to emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from future_energy_training.network.parallel import Map

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.5  # Muon's steps never shrink, so in a long run the weights would keep growing
_ITERATIONS = 4
_COEFFICIENTS = 3.4445, -4.7750, 2.0315  # of x, x³ and x⁵


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    # Iterating on the small Gram matrix takes about a third of the usual arithmetic.
    gram = matrix @ matrix.T
    norm = gram.norm() + 1e-20
    gram /= norm
    linear, cubic, quintic = _COEFFICIENTS
    factors: list[Tensor] = []
    for _ in range(_ITERATIONS):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic))
        factors[-1].diagonal().add_(linear)
    result: Tensor = torch.linalg.multi_dot([*factors, matrix]) / norm.sqrt()
    return result


class MuonWithAdam(torch.optim.Adam):
    """`step_sizes` gives each matrix's typical change in a step, in units of the learning rate."""

    run: Map = map  # a thread pool's, to step the matrices side by side

    def __init__(
        self, parameters: Iterable[nn.Parameter], step_sizes: dict[Tensor, float], **adam: Any
    ) -> None:
        super().__init__(parameters, **adam)
        self._step_sizes = step_sizes

    def __getstate__(self) -> dict[str, Any]:
        # An optimiser's copy keeps only the attributes that torch knows of.
        return {**super().__getstate__(), "_step_sizes": self._step_sizes}

    def step(self, closure: Any = None) -> Any:
        matrices = [matrix for matrix in self._step_sizes if matrix.grad is not None]
        list(self.run(self._step_matrix, matrices, [self.state[matrix] for matrix in matrices]))
        return super().step(closure)

    @torch.no_grad()
    def _step_matrix(self, matrix: Tensor, state: dict[str, Tensor]) -> None:
        rate = self.param_groups[0]["lr"] * self._step_sizes[matrix]
        gradient: Any = matrix.grad
        if not state:
            # Adam loads no state that lacks a step.
            state.update(momentum=torch.zeros_like(matrix), step=matrix.new_zeros(()))
        state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        direction = orthogonalised(gradient.lerp(state["momentum"], _MOMENTUM))
        matrix.mul_(1 - rate * _WEIGHT_DECAY)
        matrix.sub_(direction, alpha=rate * max(matrix.shape) ** 0.5)
        matrix.grad = None  # which hides it from Adam
