"""Replacements for the `Language` methods that do not suit documents with layout.

spaCy has no hook for these methods, so they are set on each `Language` instance that contains or
trains one of our components. Other instances are unaffected.
"""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.strings import StringStore
from spacy.training import Example
from thinc.api import Optimizer

from .examples import restore_layout

# The constant learning rate of a custom training loop, as a fraction of the schedule's peak.
_CONSTANT_RATE_FRACTION = 0.3
_MAX_WARMUP_STEPS = 100_000


def override_language_methods(nlp: Language) -> None:
    """Replace `update`, `evaluate`, `create_optimizer`, `to_disk` and `to_bytes` on `nlp`."""
    for method in (update, evaluate, create_optimizer, to_disk, to_bytes):
        setattr(nlp, method.__name__, partial(method, nlp))


def update(nlp: Language, examples: Iterable[Example], *args: Any, **options: Any) -> Any:
    """Run `Language.update`, restoring the layout that the reader of `spacy init config` drops."""
    restored_examples = [restore_layout(nlp, e) if isinstance(e, Example) else e for e in examples]
    return type(nlp).update(nlp, restored_examples, *args, **options)


def evaluate(nlp: Language, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
    """Run `Language.evaluate`, restoring the layout that the reader of `spacy evaluate` drops."""
    return type(nlp).evaluate(nlp, [restore_layout(nlp, e) for e in examples], **options)


def create_optimizer(nlp: Language) -> Optimizer:
    """Create the optimizer of `resume_training`, `initialize` and `update`.

    A warm-up schedule starts at 0 and only `spacy train` advances it, so a custom loop would learn
    nothing. Such an optimizer gets a constant rate until the loop calls `step_schedules`.
    """
    optimizer = type(nlp).create_optimizer(nlp)
    if schedule := type(nlp).create_optimizer(nlp).schedules.get("learn_rate"):
        peak_rate = optimizer.learn_rate
        for rate in islice(schedule, _MAX_WARMUP_STEPS):
            if rate <= peak_rate:
                break
            peak_rate = rate
        optimizer.learn_rate = max(optimizer.learn_rate, _CONSTANT_RATE_FRACTION * peak_rate)
    return optimizer


def to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    """Run `Language.to_disk` without saving the words of the documents that `nlp` has seen."""
    exclude = list(exclude)
    type(nlp).to_disk(nlp, path, exclude=[*exclude, "strings"])
    if {"vocab", "strings"}.isdisjoint(exclude):
        _select_saved_strings(nlp).to_disk(Path(path) / "vocab" / "strings.json")


def to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    """Run `Language.to_bytes` without saving the words of the documents that `nlp` has seen."""
    exclude = list(exclude)
    sections = srsly.msgpack_loads(type(nlp).to_bytes(nlp, exclude=[*exclude, "strings"]))
    if {"vocab", "strings"}.isdisjoint(exclude):
        vocab = srsly.msgpack_loads(sections["vocab"])
        vocab["strings"] = _select_saved_strings(nlp).to_bytes()
        sections["vocab"] = srsly.msgpack_dumps(vocab)
    return srsly.msgpack_dumps(sections)


def _select_saved_strings(nlp: Language) -> StringStore:
    """Return the strings of `nlp.vocab`, less those that tokens added.

    spaCy recreates a lexeme and its attributes from the token's text, so no component needs them.
    Labels and the keys of word vectors are looked up by hash, and are kept.
    """
    strings = nlp.vocab.strings
    token_hashes = {
        value
        for lexeme in nlp.vocab
        for value in (
            lexeme.orth,
            lexeme.lower,
            lexeme.norm,
            lexeme.prefix,
            lexeme.suffix,
            lexeme.shape,
        )
    }
    labels = [label for _, pipe in nlp.components for label in getattr(pipe, "labels", ())]
    required_hashes = {strings[label] for label in labels if isinstance(label, str)}
    required_hashes.update(nlp.vocab.vectors.keys())
    dropped_hashes = token_hashes - required_hashes
    return StringStore([text for text in strings if strings[text] not in dropped_hashes])
