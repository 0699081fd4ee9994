"""Train on two halves of a batch in parallel threads.

The operations of the compact models are too small for torch to spread over cores efficiently. They
release the GIL, so two threads that each run half of the pages use two cores well. With exactly two
shards, the sum of their gradients does not depend on which finishes first.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache

import numpy as np

from .layers.dropout import shard_generator

SHARD_COUNT = 2


def split_evenly[T](items: Sequence[T], get_size: Callable[[T], int]) -> list[list[T]]:
    """Divide `items` into `SHARD_COUNT` lists of similar total size."""
    shards: list[list[T]] = [[] for _ in range(SHARD_COUNT)]
    for item in sorted(items, key=get_size, reverse=True):
        min(shards, key=lambda shard: sum(map(get_size, shard))).append(item)
    return shards


def map_shards[T, R](function: Callable[[T], R], shards: Sequence[Sequence[T]]) -> list[list[R]]:
    """Apply `function` to every item, running the shards concurrently."""

    def run_shard(items: Sequence[T], seed: int) -> list[R]:
        shard_generator.set(np.random.RandomState(np.random.SFC64(seed)))
        return list(map(function, items))

    if len(shards) == 1:
        return [list(map(function, shards[0]))]
    first, second = shards
    first_seed, second_seed = np.random.randint(2**31, size=2).tolist()
    future = _get_executor().submit(run_shard, second, second_seed)
    return [copy_context().run(run_shard, first, first_seed), future.result()]


@cache
def _get_executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, thread_name_prefix="spacy_tpp_shard")
