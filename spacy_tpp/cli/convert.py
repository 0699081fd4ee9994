"""The `spacy-tpp convert` command."""

import os
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ..errors import TppError
from ..writing import claim_output
from . import options
from .reporting import create_progress_bar, print_message


def convert(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE",
            readable=False,
            help="A Label Studio JSON export, JSON Lines or Parquet with ner_tags, or a file or "
            "one split's directory of FUNSD, XFUND, CORD, FUNSD-r, CORD-r, ROOR or ReadingBank.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="CORPUS", help="The .spacy file to write.")
    ],
    documents: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Read Label Studio's documents from this directory instead of the export's, and "
            "ignore any transcriptions.",
        ),
    ] = None,
    unlabelled: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL", help="A Label Studio label that marks plain text. May be repeated."
        ),
    ] = None,
    tag_names: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="The names of the class ids in ner_tags, such as O,B-KEY,I-KEY."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after this many documents.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Convert a Label Studio export or a dataset to a training corpus."""
    if output.suffix != ".spacy":
        raise TppError(f"{output}: --output must end in .spacy, because training requires it.")
    if documents and not os.path.isdir(documents):
        raise TppError(f"{documents}: --documents must name a directory.")

    with claim_output(output, "convert", inputs=sources, overwrite=overwrite) as output_file:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

        from ..corpora.importers.log import ImportLog
        from ..corpora.importers.sources import import_sources
        from ..document.entities import get_paths
        from ..document.links import get_index_links

        log, corpus, label_counts, link_count = ImportLog(), DocBin(["ORTH"]), Counter[str](), 0
        names = [name.strip() for name in tag_names.split(",")] if tag_names else []
        docs = import_sources(
            sources, Vocab(), log, documents=documents, unlabelled=unlabelled or (), tag_names=names
        )
        with create_progress_bar("Converting"):
            for doc in islice(docs, limit):
                corpus.add(doc)
                label_counts.update(path.label for path in get_paths(doc))
                link_count += len(get_index_links(doc))
        for message in log.warnings:
            print_message(message, "warning")
        for message in log.errors:
            print_message(message, "error")
        if not len(corpus):
            raise TppError(f"No document was converted, so {output} was not written.")
        output_file.write_bytes(corpus.to_bytes())

    print_message(
        f"Wrote {output}. Documents: {len(corpus):,}, entities: {label_counts.total():,}, "
        f"links: {link_count:,}"
    )
    for label, count in label_counts.most_common():
        print_message(f"{count:>9,}  {label}")
    if log.errors:
        raise TppError(
            f"{len(log.errors):,} of the files, rows or tasks could not be converted, and are "
            "missing from the corpus."
        )
