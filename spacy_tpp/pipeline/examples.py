"""Create training and evaluation examples that keep the layout."""

from spacy.attrs import SPACY
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import get_paths, set_paths
from ..document.inferred_layout import ensure_layout
from ..document.storage import has_layout, set_layout
from ..document.text import get_token_texts


def make_example(nlp: Language, gold: Doc) -> Example:
    """Pair a labelled Doc with an unlabelled copy that has the same tokens and layout.

    Args:
        nlp: The pipeline to train or evaluate. If it has `token_path_linker` but not
            `token_path_ner`, the copy receives the gold entities.
        gold: A Doc with entities, links, tables or a reading order.

    Returns:
        An example whose `reference` is `gold`.
    """
    spaces = gold.to_array(SPACY).astype(bool).tolist()
    predicted = Doc(nlp.vocab, words=get_token_texts(gold), spaces=spaces)
    set_layout(predicted, ensure_layout(gold))
    factories = {nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if "token_path_linker" in factories and "token_path_ner" not in factories:
        set_paths(predicted, get_paths(gold))
    return Example(predicted, gold)


def restore_layout(nlp: Language, example: Example) -> Example:
    """Rebuild an example from spaCy's corpus reader, which tokenizes again and drops the boxes."""
    if has_layout(example.reference) and not has_layout(example.predicted):
        return make_example(nlp, example.reference)
    return example
