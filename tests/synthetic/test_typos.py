import subprocess
import sys
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from spacy_tpp.synthetic.typos import add_typo


@given(st.text(min_size=1), st.integers())
def test_typo_is_at_most_one_edit_and_adds_no_white_space(text, seed):
    result = add_typo(text, Random(seed))
    assert result and Levenshtein.distance(text, result) <= 1
    assert sum(map(str.isspace, result)) == sum(map(str.isspace, text))


@pytest.mark.parametrize("word", ["Invoice", "Сумма", "10.50"])
def test_most_words_change_in_any_script(word):
    assert sum(add_typo(word, Random(seed)) != word for seed in range(100)) > 50


def test_import_does_not_load_the_generator_dependencies():
    script = "import sys, spacy_tpp.synthetic.typos; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"babel", "faker", "reportlab"} & set(modules)
