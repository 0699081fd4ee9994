"""Run the shell and Python code blocks of the documentation."""

import ast
import re
import shlex
import timeit
import tomllib
from contextlib import chdir
from glob import glob
from importlib import import_module
from pathlib import Path

import pytest
import spacy
import typer
from spacy.cli import app as spacy_app
from spacy.cli._util import parse_config_overrides
from typer.main import get_command
from typer.testing import CliRunner
from weasel.util import load_project_config

from spacy_tpp.cli import app

ROOT = Path(__file__).parents[1]
PROGRAMS = {"spacy-tpp": app, "spacy": spacy_app}
SHORT_RUN_ARGUMENTS = {
    "spacy-tpp train": "--steps 2",
    "spacy train": "--training.max_steps 2 --training.eval_frequency 1",
    "spacy pretrain": "--pretraining.max_epochs 1",
}


def _parse_arguments(words):
    program, name, *arguments = words
    return get_command(PROGRAMS[program]).commands[name].make_context(name, arguments)


def _check_config_overrides(words):
    context = _parse_arguments(words)
    spacy.util.load_config(context.params["config_path"], parse_config_overrides(context.args))


def _check_workflow(words):
    _, _, _, name, *arguments = words
    assert arguments[:1] in ([], ["."]), "overrides need the directory"
    project = load_project_config(ROOT)
    assert name in [*project["workflows"], *(command["name"] for command in project["commands"])]
    variables = {key.removeprefix("vars.") for key in parse_config_overrides(arguments[1:])}
    assert variables <= set(project["vars"])


def _check_script_arguments(words):
    _, _, name, *arguments = words
    with chdir(ROOT):
        is_package = Path(*name.split(".")).is_dir()
        main = import_module(f"{name}.__main__" if is_package else name).main
    script = typer.Typer()
    script.command()(main)
    get_command(script).make_context(name, arguments)


def _check_extras(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extra_lists = re.findall(r"\[([\w,]+)]", " ".join(words))
    extras = {name for extra_list in extra_lists for name in extra_list.split(",")}
    assert extras <= set(project["optional-dependencies"])


def _check_make_target(words):
    assert re.search(rf"^{words[1]}:", (ROOT / "Makefile").read_text(), re.M)


# Patterns of the commands that are not run, each with the function that validates it instead.
# The paper's configs download a model, and the project's scripts need datasets.
STATIC_CHECKS = {
    r"spacy-tpp .*(--ray|--gpu-id) ": _parse_arguments,
    r"spacy train configs/(paper/|\S*layoutlm)": _check_config_overrides,
    r"spacy project run ": _check_workflow,
    r"python -m project\.": _check_script_arguments,
    r"pip install ": _check_extras,
    r"make ": _check_make_target,
    r"label-studio --internal-host 127.0.0.1$": None,
}
SAMPLES_IMPORT = "from project.real_forms import"


def run_shell_block(block, monkeypatch):
    for line in block.replace("\\\n", " ").splitlines():
        for command in line.partition(" | ")[0].split(" && "):
            if shell_words := shlex.split(command, comments=True):
                # Remove placeholders for optional arguments, such as [PDF ...].
                words = [
                    word for word in shell_words if not re.fullmatch(r"\[[A-Z]+|\.\.\.]", word)
                ]
                _run_command(words, monkeypatch)


def _run_command(words, monkeypatch):
    line = " ".join(words)
    for pattern, check in STATIC_CHECKS.items():
        if re.match(pattern, line):
            if check:
                check(words)
            return
    if words[0] == "export":
        monkeypatch.setenv(*words[1].split("=", 1))
        return
    if line.startswith("python -m timeit "):
        assert not timeit.main([re.sub(r"range\(\d+\)", "range(2)", word) for word in words[3:]])
        return
    if any(word.endswith(".png") for word in words):
        pytest.importorskip("rapidocr")
    arguments = [path for word in words[1:] for path in sorted(glob(word)) or [word]]
    arguments += SHORT_RUN_ARGUMENTS.get(" ".join(words[:2]), "").split()
    result = CliRunner().invoke(PROGRAMS[words[0]], arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"


def run_python_block(block, namespace):
    """Execute `block` in `namespace`. If it needs sample documents, execute only its imports."""
    tree = ast.parse(block)
    if SAMPLES_IMPORT in block:
        tree.body = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(tree, "<example>", "exec"), namespace)
