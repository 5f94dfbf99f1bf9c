"""The parts of training that need torch. Only `learn` methods import this."""

from collections.abc import Callable

import numpy as np
from mecnet_agents.learning.experience import Transitions

import mecnet

with mecnet.require_extra("learn"):
    import torch
    from torch import Tensor
    from torch.optim.adam import adam


def begin(name: str) -> torch.device:
    """A second thread doubles the CPU time of networks this small, and gains nothing."""
    torch.set_num_threads(1)
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise mecnet.UserError(f"torch cannot use the device {name!r}: {reason:.120}") from None


def on(device: torch.device, transitions: Transitions) -> Transitions:
    """The same fields, as tensors."""
    return Transitions(*(torch.from_numpy(part).to(device) for part in transitions))


def leaf(device: torch.device, weights: np.ndarray) -> Tensor:
    return torch.tensor(weights, device=device, requires_grad=True)


def log_policy(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, -1e9).log_softmax(-1)


def chosen(values: Tensor, choices: Tensor) -> Tensor:
    """The sum over heads of each chosen value."""
    return values.gather(-1, choices[..., None]).sum((1, 2))


def entropy(log_chances: Tensor) -> Tensor:
    return -(log_chances.exp() * log_chances).sum((1, 2))


def adam_step(arrays: dict[str, np.ndarray], name: str, gradient: Tensor, rate: float) -> None:
    """Adam on `arrays[name]`, with its moments beside it so that checkpoints hold them."""
    weights, moments = torch.from_numpy(arrays[name]), torch.from_numpy(arrays[f"{name}_moments"])
    adam(
        [weights],
        [gradient.cpu()],
        [moments[0]],
        [moments[1]],
        [],
        [torch.from_numpy(arrays[f"{name}_steps"])],
        amsgrad=False,
        beta1=0.9,
        beta2=0.999,
        lr=rate,
        weight_decay=0.0,
        eps=1e-8,
        maximize=False,
    )


def natural_gradient(
    log_chances_of: Callable[[Tensor], Tensor],
    weights: Tensor,
    gradient: Tensor,
    damping: float,
    steps: int,
) -> Tensor:
    """Solve `(F + damping I) x = gradient` by conjugate gradients.

    The Fisher matrix F, the Hessian of the mean KL divergence from the policy, is never formed.
    """
    log_chances = log_chances_of(weights)
    divergence = -(log_chances.detach().exp() * log_chances).sum() / len(log_chances)
    (slope,) = torch.autograd.grad(divergence, weights, create_graph=True)
    solution, residual, direction = torch.zeros_like(gradient), gradient, gradient
    for _ in range(steps):
        error = residual @ residual
        if error <= 1e-24 * (gradient @ gradient):
            break
        (curved,) = torch.autograd.grad(slope @ direction, weights, retain_graph=True)
        curved = curved + damping * direction
        step = error / (direction @ curved)
        solution, residual = solution + step * direction, residual - step * curved
        direction = residual + (residual @ residual) / error * direction
    return solution
