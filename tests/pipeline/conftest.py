import pytest

from tests.labelled_pages import create_small_pipeline, train_on_form


@pytest.fixture(scope="session")
def trained_nlp():
    """The three components on a shared encoder, overfitted to the form. Do not modify it."""
    return train_on_form(create_small_pipeline(), 120, annotates=["tok2vec", "token_path_ner"])


@pytest.fixture(scope="session")
def pipeline_directory(trained_nlp, tmp_path_factory):
    """The directory in which `trained_nlp` is saved."""
    directory = tmp_path_factory.mktemp("pipeline")
    trained_nlp.to_disk(directory)
    return directory
