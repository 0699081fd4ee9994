PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
DOCUMENTS ?= assets/example.pdf

define SHOW_SPANS
import spacy_tpp
nlp = spacy_tpp.load("invoices")
doc = nlp(spacy_tpp.read("assets/example.pdf", nlp.vocab))
print('\ndoc.spans["tpp"] of assets/example.pdf, in which the fragments of an entity share an id:')
for span in doc.spans["tpp"]:
    print(f"{span.id_:>4}  {span.label_:<16}{span.text!r}")
print("\nThe checked spreadsheet is bills.xlsx.")
endef
export SHOW_SPANS

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/spacy-tpp extract $(DOCUMENTS) --model invoices
	$(BIN)/spacy-tpp extract $(DOCUMENTS) --model invoices --output bills.xlsx
	@$(BIN)/python -c "$$SHOW_SPANS"

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# If $(PYTHON) is not installed, uv finds or downloads that version. The default python3 runs from
# the root directory because pyenv rejects it in a directory whose .python-version is missing.
$(VENV)/.created: .python-version
	@if $(PYTHON) --version >/dev/null 2>&1; then \
	    $(PYTHON) -m venv --clear $(VENV); \
	else \
	    echo "$(PYTHON) was not found. Getting Python $(PYTHON_VERSION) with uv." && \
	    bootstrap=$$(mktemp -d) && trap 'rm -rf "$$bootstrap"' EXIT && \
	    (cd / && python3 -m venv "$$bootstrap" && "$$bootstrap/bin/pip" install --quiet uv) && \
	    "$$bootstrap/bin/uv" venv --quiet --clear --seed --python $(PYTHON_VERSION) $(VENV); \
	fi
	@touch $@

# On Linux, PyPI's torch is a CUDA build of several GB. For the CPU build, add PyTorch's CPU index
# to PIP_EXTRA_INDEX_URL.
$(VENV)/.installed: pyproject.toml $(VENV)/.created
	$(BIN)/python -m pip install --quiet --editable ".[ocr]"
	@touch $@

$(VENV)/.installed-dev: pyproject.toml $(VENV)/.created
	$(BIN)/python -m pip install --quiet --editable ".[dev,ocr]"
	@touch $@ $(VENV)/.installed
