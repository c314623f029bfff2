"""Work on padded tasks and their pairs. `mask` is (tasks, objects), false at padding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

CPU_PAIRS = 2**15  # the most that are worked on at once, which keeps them in the cache
_pairs_at_once = ContextVar("pairs_at_once", default=CPU_PAIRS)


def masked_mean(x: Tensor, mask: Tensor, keepdim: bool = False) -> Tensor:
    """The mean over the objects of each task.

    Args:
        x: (tasks, objects) or (tasks, objects, features).
        mask: (tasks, objects), false at padding.
        keepdim: Keep an axis of length 1 in place of the objects.
    """
    if is_unpadded(mask):
        return x.mean(dim=1, keepdim=keepdim)
    present = mask if x.dim() == 2 else mask[..., None]
    total = x.masked_fill(~present, 0).sum(dim=1, keepdim=keepdim)
    return total / present.sum(dim=1, keepdim=keepdim).clamp(min=1)


def pair_mask(mask: Tensor, rows: slice = slice(None), diagonal: bool = False) -> Tensor:
    """(tasks, rows, objects) true for the pairs whose objects are both present.

    Args:
        mask: (tasks, objects), false at padding.
        rows: The first objects of the pairs, as `by_rows` gives them. By default all.
        diagonal: Whether an object makes a pair with itself.
    """
    first, second = mask[:, rows, None], mask[:, None, :]
    both = first.expand(-1, -1, mask.shape[1]) if is_unpadded(mask) else first & second
    if diagonal:
        return both
    index = torch.arange(mask.shape[1], device=mask.device)
    differ = index[rows, None] != index
    return differ.expand_as(both) if is_unpadded(mask) else both & differ


def is_unpadded(mask: Tensor) -> bool:
    """For shortcuts. A batch without padding has one value spread over its mask, so this waits for no device."""
    return not any(mask.stride())


@contextmanager
def pairs_at_once(pairs: int) -> Iterator[None]:
    """Within this context, `by_rows` works on blocks of so many pairs at most."""
    token = _pairs_at_once.set(pairs)
    try:
        yield
    finally:
        _pairs_at_once.reset(token)


def by_rows(compute: Callable[[slice], Tensor], mask: Tensor, pair_cost: int = 1) -> Tensor:
    """(tasks, objects, ...) from `compute(rows)`, called on so few objects at a time that their pairs stay small.

    Training takes all at once, as it has to keep every block anyway.

    Args:
        compute: Gives (tasks, rows, ...) for a slice of each task's objects.
        mask: (tasks, objects), false at padding.
        pair_cost: Each pair counts as so many, which makes the blocks that much smaller.
    """
    tasks, size = mask.shape
    pairs = min(_pairs_at_once.get(), CPU_PAIRS) if mask.is_cpu else _pairs_at_once.get()
    step = max(1, pairs // (tasks * size * pair_cost))
    if torch.is_grad_enabled() or step >= size:
        return compute(slice(None))
    # One output from the start: small results kept between large temporaries would fragment the heap.
    first = compute(slice(step))
    joined = first.new_empty(tasks, size, *first.shape[2:])
    joined[:, :step] = first
    for start in range(step, size, step):
        joined[:, start : start + step] = compute(slice(start, start + step))
    return joined
