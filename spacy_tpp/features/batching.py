"""Group items into batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator


def split_by_budget[T](
    items: Iterable[T], get_size: Callable[[T], int], budget: int, max_count: int | None = None
) -> Iterator[list[T]]:
    """Yield consecutive items in batches whose sizes sum to at most `budget`.

    An item that exceeds `budget` forms a batch alone. A batch has at most `max_count` items.
    """
    batch: list[T] = []
    batch_size = 0
    for item in items:
        size = get_size(item)
        if batch and batch_size + size > budget:
            yield batch
            batch, batch_size = [], 0
        batch.append(item)
        batch_size += size
        if len(batch) == max_count:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
