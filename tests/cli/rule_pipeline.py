"""A pipeline with predictable results, which some words make fail in the ways that a model can."""

import os
import signal
import sys
import time
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_tpp import set_entities, set_links
from spacy_tpp.document.order import set_order
from spacy_tpp.jobs.worker import disable_spacy_plugins


@Language.component("first_word_is_key")
def label_first_word_as_key(doc):
    words = doc.text.split()
    if "raise" in words:
        raise RuntimeError("out of memory")
    if "crash" in words:
        os.kill(os.getpid(), signal.SIGKILL)
    if "hang" in words:
        Path("hanging").write_text(str(os.getpid()))
        while not Path("release").exists():
            time.sleep(0.02)
    if "allocate" in words:
        blocks = [b"x" * 10_000_000 for _ in range(30)]
        time.sleep(5)
        del blocks
    if "reverse" in words:
        set_order(doc, list(reversed(range(len(doc)))))
    spans = [("question", doc[:1]), ("answer", doc[1:])]
    set_links(doc, [set_entities(doc, spans)])
    return doc


def load(**overrides):
    disable_spacy_plugins()  # This saves a second in each worker.
    nlp = spacy.blank("xx")
    nlp.add_pipe("first_word_is_key")
    return nlp


def describe_worker(doc, settings):
    return {
        "parent_pid": os.getppid(),
        "strings": set(doc.vocab.strings),
        "modules": set(sys.modules),
    }
