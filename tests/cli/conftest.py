import json
import re
import sys

import pytest
from typer.testing import CliRunner

from spacy_tpp.cli import app

RULE_MODEL = "rule_model"


@pytest.fixture(scope="session")
def rule_model(tmp_path_factory):
    """The name of rule_pipeline.py as an installed package, which worker processes can load."""
    directory = tmp_path_factory.mktemp("site-packages")
    (directory / f"{RULE_MODEL}.py").write_text("from tests.cli.rule_pipeline import load")
    (directory / f"{RULE_MODEL}-1.0.dist-info").mkdir()
    metadata = f"Name: {RULE_MODEL}\nVersion: 1.0\n"
    (directory / f"{RULE_MODEL}-1.0.dist-info/METADATA").write_text(metadata)
    sys.path.append(str(directory))
    yield RULE_MODEL
    sys.path.remove(str(directory))


@pytest.fixture
def by_rule(rule_model):
    """Make `run` use the rule pipeline by default, so that results do not depend on weights."""


@pytest.fixture
def run(request, tmp_path, monkeypatch):
    """A function that runs a command in an empty directory and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run_command(command, *arguments, status=0, **options):
        if "by_rule" in request.fixturenames and command in ("extract", "words", "show", "review"):
            arguments = ("--model", RULE_MODEL, *arguments)
        result = CliRunner().invoke(
            app, [command, *map(str, arguments)], catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.stderr
        return result

    return run_command


@pytest.fixture
def write_words(tmp_path):
    """A function that writes words JSON with one line of text a page, and returns its name."""

    def write_file(name, *pages):
        def create_page(text):
            words = [
                {"text": word[0], "box": [word.start(), 10, word.end(), 12]}
                for word in re.finditer(r"\S+", text)
            ]
            return {"width": len(text) + 100, "height": 100, "words": words}

        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps({"pages": list(map(create_page, pages))}))
        return name

    return write_file
