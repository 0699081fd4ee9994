"""The random number generator that all decisions about a page are drawn from."""

from collections.abc import Mapping, Sequence
from random import Random


class Rng(Random):
    """A `Random` whose integer methods trade a bias below 2**-40 for a third of the CPU time."""

    def choice[T](self, seq: Sequence[T]) -> T:  # type: ignore[override]
        return seq[int(self.random() * len(seq))]

    def randint(self, a: int, b: int) -> int:
        return a + int(self.random() * (b - a + 1))

    def choose_weighted[T](self, weights: Mapping[T, float]) -> T:
        """Return a key of `weights`, with a probability proportional to its value."""
        return self.choices(list(weights), list(weights.values()))[0]

    def choose_ranked[T](self, items: Sequence[T], skew: float) -> T:
        """Return an item. The further `skew` is above 1, the more likely the first items are."""
        return items[int(len(items) * self.random() ** skew)]
