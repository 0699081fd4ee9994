"""Imports follow the layer order in docs/architecture.md, and match the declared dependencies."""

import ast
import re
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
DISTRIBUTIONS = {"PIL": "pillow", "cv2": "opencv-python-headless", "stdnum": "python-stdnum"}


def iterate_imports():
    """Yield (importer, imported) for every import in the package, each split at its dots."""
    for file in (ROOT / "spacy_tpp").rglob("*.py"):
        importer = file.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((importer, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                name = "." * node.level + (node.module or node.names[0].name)
                yield importer, resolve_name(name, ".".join(importer[:-1])).split(".")


def test_packages_import_only_from_lower_layers():
    layer_table = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("\n## ")[0]
    cells = re.findall(r"^\| (`.+?) \|", layer_table, re.M)
    layer_indices = {
        name: row for row, cell in enumerate(cells) for name in re.findall(r"\w+", cell)
    }
    dependencies = {
        (importer[1], imported[1])
        for importer, imported in iterate_imports()
        if imported[0] == "spacy_tpp" and imported[1:] and not importer[1].startswith("__")
    }
    upward_imports = {
        (importer, imported)
        for importer, imported in dependencies
        if layer_indices[imported] > layer_indices[importer]
    }
    assert upward_imports == set()


def test_only_models_import_torch():
    packages = {importer[1] for importer, imported in iterate_imports() if imported[0] == "torch"}
    assert packages == {"models"}


def test_declared_dependencies_match_the_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["ocr"], *extras["pandas"], *extras["ray"]]
    packages = {imported[0] for _, imported in iterate_imports()}
    packages -= {*sys.stdlib_module_names, "spacy_tpp"}
    distributions = {DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in packages}
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    assert declared == distributions | {"pdfplumber"}
