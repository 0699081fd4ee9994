"""Find one path through every token by beam search."""

import numpy as np

from ..geometry.boxes import Floats, Ints


def search_order(grid: Floats, *, beam_width: int) -> Ints:
    """Return the permutation with the highest sum of logits that the beam finds.

    `grid` is (tokens + 1, tokens), from each token to the next. Its last row is the start token's.
    """
    token_count = grid.shape[1]
    # A finite logit always beats the -inf of a visited token, so no token is selected twice.
    grid = np.nan_to_num(grid.astype(float)).clip(-1e30, 1e30)
    totals, last_tokens = np.zeros(1), np.array([token_count])
    is_visited = np.zeros((1, token_count), bool)
    history = []
    for step in range(token_count):
        candidates = np.where(is_visited, -np.inf, totals[:, None] + grid[last_tokens]).ravel()
        beam_size = min(beam_width, len(totals) * (token_count - step))
        best = np.argpartition(-candidates, beam_size - 1)[:beam_size]
        parents, last_tokens = np.divmod(best, token_count)
        totals, is_visited = candidates[best], is_visited[parents]
        is_visited[np.arange(beam_size), last_tokens] = True
        history.append((parents, last_tokens))

    order, beam_index = [], totals.argmax()
    for parents, tokens in reversed(history):
        order.append(tokens[beam_index])
        beam_index = parents[beam_index]
    return np.array(order[::-1], int)
