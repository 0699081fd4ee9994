import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_tpp import TppError, get_layout, set_entities
from spacy_tpp.training.augmenters import create_page_augmenter
from spacy_tpp.training.corpus import create_corpus, create_generated_pages, create_mix, read_labels
from tests.labelled_pages import (
    FORM_ENTITIES,
    LINKER,
    get_entity_texts,
    make_labelled_form,
    make_single_line_doc,
    make_unlabelled_form,
)


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("xx")


@pytest.fixture
def corpus_directory(tmp_path):
    """A corpus of two files, of which only the second has an entity."""
    set_entities(last_doc := make_single_line_doc("last"), [("rare", 0)])
    DocBin(docs=[make_single_line_doc(str(number)) for number in range(9)]).to_disk(
        tmp_path / "a.spacy"
    )
    DocBin(docs=[last_doc]).to_disk(tmp_path / "b.spacy")
    return tmp_path


def get_texts(examples):
    return [example.reference.text for example in examples]


def test_predicted_doc_has_layout_and_no_annotations(nlp, tmp_path):
    DocBin(docs=[make_labelled_form()]).to_disk(tmp_path / "a.spacy")
    (example,) = create_corpus(tmp_path / "a.spacy")(nlp)
    assert get_entity_texts(example.reference) == FORM_ENTITIES
    assert list(example.predicted.spans) == ["tpp_layout"]
    assert (
        get_layout(example.predicted).boxes.tolist()
        == get_layout(make_labelled_form()).boxes.tolist()
    )


def test_linker_without_ner_receives_entities_but_no_links(tmp_path):
    DocBin(docs=[make_labelled_form()]).to_disk(tmp_path / "a.spacy")
    (nlp := spacy.blank("xx")).add_pipe(LINKER)
    (example,) = create_corpus(tmp_path)(nlp)
    assert (get_entity_texts(example.predicted), example.predicted._.links) == (FORM_ENTITIES, [])


def test_each_epoch_is_shuffled_differently(nlp, corpus_directory):
    spacy.util.fix_random_seed(0)
    reader = create_corpus(corpus_directory, shuffle=True)
    first_epoch, second_epoch = get_texts(reader(nlp)), get_texts(reader(nlp))
    assert first_epoch != second_epoch
    assert sorted(first_epoch) == sorted(second_epoch) == [*"012345678", "last"]


@pytest.mark.parametrize(("share", "expected_count"), [(0.5, 5), (0.01, 1)])
def test_share_samples_at_least_one_doc(nlp, corpus_directory, share, expected_count):
    assert len(set(get_texts(create_corpus(corpus_directory, share=share)(nlp)))) == expected_count


@pytest.mark.parametrize("share", [0, 1.5])
def test_share_out_of_range_is_rejected(corpus_directory, share):
    with pytest.raises(TppError, match="share"):
        create_corpus(corpus_directory, share=share)


def test_labels_are_read_from_every_file(corpus_directory):
    assert read_labels(corpus_directory) == ["rare"]


def test_generated_pages_differ_between_epochs_and_can_be_mixed(nlp, corpus_directory):
    reader = create_generated_pages(1, seed=4)
    first_epoch, second_epoch = get_texts(reader(nlp)), get_texts(reader(nlp))
    assert first_epoch != second_epoch
    mixed_reader = create_mix(
        {"a": create_corpus(corpus_directory), "b": create_generated_pages(2, seed=4)}
    )
    assert sorted(get_texts(mixed_reader(nlp))) == sorted(
        [*"012345678", "last", *first_epoch, *second_epoch]
    )


def test_invalid_corpus_error_names_the_file_and_reason(nlp, tmp_path):
    files = {
        "truncated": (DocBin(docs=[make_labelled_form()]).to_bytes()[:50], "cut off"),
        "zero_bytes": (b"", "cut off"),
        "empty": (DocBin().to_bytes(), "no .spacy file with a document"),
        "no_layout": (DocBin(docs=[Doc(nlp.vocab, words=["a"])]).to_bytes(), "no layout"),
        "missing": (None, "no .spacy file"),
    }
    for name, (content, message) in files.items():
        if content is not None:
            (tmp_path / f"{name}.spacy").write_bytes(content)
        with pytest.raises(TppError, match=f"{name}.spacy: .*{message}"):
            create_corpus(tmp_path / f"{name}.spacy")(nlp)
    with pytest.raises(TppError, match=r"--paths\.train"):
        create_corpus(None)(nlp)


def test_gold_spans_under_another_key_survive_augmentation(tmp_path):
    doc = make_unlabelled_form()
    doc.spans["sc"] = [Span(doc, 0, 2, "title")]
    DocBin(docs=[doc]).to_disk(path := tmp_path / "corpus.spacy")
    reader = create_corpus(path, create_page_augmenter(drop=0), spans_key="sc")
    (example,) = reader(spacy.blank("xx"))
    assert [entity.label for entity in example.reference._.entities] == ["title"]
    assert read_labels(path, "sc") == ["title"]
