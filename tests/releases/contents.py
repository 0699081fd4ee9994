"""Read stored samples, and describe their Docs in the format of `expected.json`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_tpp import get_layout, to_record
from spacy_tpp.cli import app
from spacy_tpp.document.known_values import get_known_values
from spacy_tpp.document.order import get_successions


def read_corpus(path, vocab):
    return list(DocBin().from_disk(path).get_docs(vocab))


def convert_export(export_path, vocab):
    """Return the Docs that `spacy-tpp convert` creates, and assert that it reports no problem."""
    with TemporaryDirectory() as directory:
        corpus_path = Path(directory, "corpus.spacy")
        arguments = ["convert", export_path, "--output", str(corpus_path)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        # Warnings and errors are printed before the summary.
        assert result.stderr.startswith("Wrote"), result.stderr
        return read_corpus(corpus_path, vocab)


def describe_doc(doc):
    """Return the layout and all annotations of `doc` as JSON values."""
    # Only training reads successions and known values, so they have no public accessor.
    successions, known_values = get_successions(doc), get_known_values(doc)
    description = {
        "tokens": [[token.text_with_ws, token._.page, token._.line, *token._.box] for token in doc],
        "angles": [page.angle for page in get_layout(doc).pages],
        "paths": [[token.i for token in entity.tokens] for entity in doc._.entities],
        "order": [token.i for token in doc._.reading_order] if "tpp_order" in doc.spans else None,
        "successions": None if successions is None else successions.tolist(),
        "known": None if known_values is None else known_values._asdict(),
        "record": to_record(doc),
    }
    return json.loads(json.dumps(description))
