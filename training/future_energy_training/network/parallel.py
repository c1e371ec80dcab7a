"""Data parallelism over CPU threads, with the same result to the last bit for any number of them.

torch's own threads split each sum by how many they are, and so round differently. Here a minibatch
is cut into shards by its size alone, and the shards' gradients are added in a fixed order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

Map = Callable[..., Iterator[Any]]  # the built-in `map`, or a thread pool's

_LEAST_SHARD_ROWS, _MOST_SHARDS = 512, 16  # each shard costs about a millisecond of overhead


class _Sharded(torch.autograd.Function):
    """Keeps a graph for each shard, so that the backward passes run in the threads too."""

    @staticmethod
    def forward(ctx: Any, function: Any, shards: Any, run: Map, *weights: Tensor) -> Any:
        def forward_one(shard: Sequence[Tensor]) -> Any:
            with torch.enable_grad():
                return function(*shard)

        ctx.outputs, ctx.run, ctx.weights = list(run(forward_one, shards)), run, weights
        return tuple(torch.cat(parts) for parts in zip(*ctx.outputs, strict=True))

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> Any:
        def backward_one(outputs: Any, gradients: Any) -> Any:
            return torch.autograd.grad(outputs, ctx.weights, gradients, allow_unused=True)

        sizes = [len(outputs[0]) for outputs in ctx.outputs]
        by_shard = zip(*(gradient.split(sizes) for gradient in incoming), strict=True)  # type: ignore[no-untyped-call]
        by_weight = zip(*ctx.run(backward_one, ctx.outputs, by_shard), strict=True)
        sums = (None if parts[0] is None else sum(parts[1:], parts[0]) for parts in by_weight)
        return None, None, None, *sums


def in_shards(
    function: Callable[..., tuple[Tensor, ...]],
    arguments: Sequence[Tensor],
    weights: Iterable[Tensor],
    run: Map,
) -> Any:
    """`function(*arguments)`, which must treat each row apart, with gradients for `weights`."""
    count = min(_MOST_SHARDS, len(arguments[0]) // _LEAST_SHARD_ROWS)
    if count < 2:
        return function(*arguments)
    shards = list(zip(*(each.tensor_split(count) for each in arguments), strict=True))
    return _Sharded.apply(function, shards, run, *weights)  # type: ignore[no-untyped-call]
