"""Prediction from several threads, and in worker processes with each start method."""

import json
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

import spacy_tpp
from tests.labelled_pages import COMPONENTS, get_annotations, make_unlabelled_form

THREAD_COUNT = 6
PIPE_SCRIPT = """
import json, multiprocessing, sys
import spacy_tpp, torch

def get_entities(docs):
    return [[entity.text for entity in doc._.entities] for doc in docs]

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    torch.set_num_threads(2)
    nlp = spacy_tpp.load("forms")
    docs = [spacy_tpp.read(sys.argv[2], nlp.vocab) for _ in range(4)]
    # The parent predicts first, which starts the OpenMP threads that a forked child lacks.
    expected = get_entities([nlp(docs.pop())])
    print(json.dumps([expected, get_entities(nlp.pipe(docs, n_process=2, batch_size=1))]))
"""


@pytest.fixture
def frequent_thread_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def predict_in_threads(nlp):
    barrier = threading.Barrier(THREAD_COUNT)

    def predict_form(_):
        barrier.wait()
        return get_annotations(nlp(make_unlabelled_form(nlp.vocab)))

    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        return list(pool.map(predict_form, range(THREAD_COUNT)))


@pytest.mark.usefixtures("frequent_thread_switches")
def test_concurrent_first_calls_with_default_weights_agree():
    forms_nlp = spacy_tpp.load("forms")
    expected = get_annotations(forms_nlp(make_unlabelled_form(forms_nlp.vocab)))
    assert expected["entities"]
    assert predict_in_threads(forms_nlp) == [expected] * THREAD_COUNT
    for _ in range(3):
        nlp = spacy.blank("xx")
        for name in COMPONENTS:
            nlp.add_pipe(name)
        assert predict_in_threads(nlp) == [expected] * THREAD_COUNT


@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods())
def test_pipe_with_two_processes_matches_the_parent_process(start_method, tmp_path, pytestconfig):
    script = tmp_path / "run_pipe.py"
    script.write_text(PIPE_SCRIPT)
    command = [sys.executable, script, start_method, pytestconfig.rootpath / "assets/example.pdf"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    expected, actual = json.loads(process.stdout)
    assert expected[0]
    assert actual == expected * 3
