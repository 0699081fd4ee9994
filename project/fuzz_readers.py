"""Fuzz the readers of OCR output and words JSON. Any exception but ReadError is a bug.

pip install atheris
python -m project.fuzz_readers -max_total_time=120

Options and corpus directories are passed to libFuzzer. The seeds are one small file per format.
"""

import json
import random
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris
from spacy.vocab import Vocab

from tests.readers.ocr_output import writers

with atheris.instrument_imports(include=["spacy_tpp.readers"]):
    from spacy_tpp import ReadError
    from spacy_tpp.readers import ocr_output, read

_VOCAB = Vocab()
_NUMBERS = [0, -1, 1, 2, 90, 0.5, 1e-320, 1e-9, 9e11, -9e11, 1e308, 10**400, float("nan")]
_VALUES: list[Any] = [
    *_NUMBERS,
    None,
    True,
    "",
    " ",
    "a\nb",
    "א ב",
    "漢字",
    "\ud800",
    [],
    [[]],
    {},
    [{}],
]
# Byte mutations would take long to find the keys that the seed files lack.
_KEYS = sorted(
    {
        key
        for module in Path(ocr_output.__file__).parent.glob("*.py")
        for key in re.findall(r'"(\w+)"', module.read_text(encoding="utf-8"))
    }
)


def read_input(content: bytes) -> None:
    with suppress(ReadError):
        read(content, _VOCAB)


def mutate_input(content: bytes, max_size: int, seed: int) -> bytes:
    """Mutate `content`, usually preserving its syntax so that it passes the parser."""
    rng = random.Random(seed)
    if rng.random() < 0.2:
        return atheris.Mutate(content, max_size)
    try:
        tree = [json.loads(content)]
    except (ValueError, RecursionError):
        return _mutate_text(content, rng)[:max_size]
    entries = list(_walk_entries(tree))
    for parent, key in rng.choices(entries, k=rng.randint(1, 3)):
        source, source_key = rng.choice(entries)
        value = rng.choice([rng.choice(_VALUES), rng.choice(_KEYS), source[source_key]])
        if isinstance(parent, dict) and rng.random() < 0.4:
            key = rng.choice(_KEYS)
        parent[key] = json.loads(json.dumps(value))
    return json.dumps(tree[0]).encode()[:max_size]


def _walk_entries(node: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the container and the key or index of every value in a JSON tree."""
    if not isinstance(node, dict | list):
        return
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        yield from _walk_entries(node[key])


def _mutate_text(content: bytes, rng: random.Random) -> bytes:
    """Replace a number, a name or an element, or add an attribute."""
    name, number = rng.choice(_KEYS).encode(), str(rng.choice(_NUMBERS)).encode()
    pattern, replacement = rng.choice(
        [
            (rb"\d+", number),
            (rb"[A-Za-z_]+", name),
            (rb"(?=/?>)", b' %s="%s"' % (name, number)),
            (rb"<(\w+)[^<>]*(?:/>|>[^<]*</\1>)|.*\n", rng.choice([b"", b"<%s/>" % name])),
        ]
    )
    start, end = rng.choice([match.span() for match in re.finditer(pattern, content)] or [(0, 0)])
    return content[:start] + replacement + content[end:]


def main() -> None:
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", RuntimeWarning)
    page = writers.make_synthetic_page(["No. 20", "Total 9"])
    outputs = [write(page) for write in (*writers.WITH_WORDS, *writers.WITH_LINES)]
    outputs.append({"pages": [{"words": [{"text": "a", "box": [1, 2, 3, 4], "line": 0}]}]})
    with tempfile.TemporaryDirectory() as corpus:
        for index, output in enumerate(outputs):
            Path(corpus, str(index)).write_bytes(writers.serialize_output(output))
        options = [sys.argv[0], corpus, "-timeout=10", "-max_len=8192", *sys.argv[1:]]
        atheris.Setup(options, read_input, custom_mutator=mutate_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
