import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from spacy.vocab import Vocab

from spacy_tpp.synthetic import generate_form, generate_page

# Prints one line for each locale and seed. The argument is 1 or -1, the direction of iteration.
SCRIPT = """
import sys
from spacy_tpp.synthetic import generate_page, locales
from spacy_tpp.synthetic.keys import FieldSampler
from spacy_tpp.synthetic.pages import typeset_form
from spacy_tpp.synthetic.rng import Rng

direction = int(sys.argv[1])
for name in list(locales.FORM_LOCALE_WEIGHTS | locales.PAGE_LOCALE_WEIGHTS)[::direction]:
    sampler = FieldSampler(Rng(0), locales.load_locale(name))
    value_types = [*sampler.lexicon["value"], "month", "monthyear", "time", "country"]
    value_types += ["job", "phone", "plate", "iban", "user", "domain", "postcode"]
    print(ascii([*map(sampler.sample_value, value_types * 5), sampler.sample_sentence()]))
for seed in range(20)[::direction]:
    lines = [(line.words, line.x, line.y) for line in typeset_form(seed).block.lines]
    print(ascii([lines, generate_page(seed).texts]))
"""


def run_script(hash_seed, direction):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, direction], env=environment)
    return sorted(output.splitlines())


def generate_outputs(seed):
    doc, page = generate_form(seed, Vocab()), generate_page(seed)
    return doc.to_json(), page.texts, page.lines, page.boxes.tolist()


def test_output_depends_on_neither_the_process_nor_earlier_calls():
    assert run_script("1", "1") == run_script("2", "-1")


def test_threads_do_not_affect_each_other():
    expected = list(map(generate_outputs, range(24)))
    default_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as executor:
            assert list(executor.map(generate_outputs, range(24))) == expected
    finally:
        sys.setswitchinterval(default_interval)
