import json
from pathlib import Path

import pytest
import typer

from project.benchmark import gpu
from project.benchmark.__main__ import main
from project.benchmark.baselines import RECIPE, TAGGER
from project.benchmark.models import MODELS
from project.benchmark.timing import run_python

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def chdir_to_root(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_tiny_run_records_every_section(tmp_path):
    main([ROOT / "assets/example.pdf"], tiny=True, output=tmp_path)
    metrics = json.loads((tmp_path / "speed.json").read_text())
    assert metrics.keys() == json.loads((ROOT / "project/metrics/speed.json").read_text()).keys()
    assert list(metrics["library"]["form"]["stages"]) == [
        *("read", "tok2vec", "token_path_ner", "token_path_linker", "token_path_tables"),
        *("token_path_order", "to_record"),
    ]
    assert metrics["pdfs"]["example.pdf"]["pages"] == 1
    assert "hOCR" in metrics["readers"]
    assert list(metrics["encoders"]["training"]) == list(MODELS)


def test_tiny_run_requires_an_output_directory():
    with pytest.raises(typer.BadParameter):
        main(tiny=True)


def test_peak_memory_excludes_the_parent_process():
    small, large = (run_python("-c", f"print(len(b'x' * {size}))") for size in (1, 10**8))
    assert (small.output, large.output) == ("1\n", "100000000\n")
    assert large.megabytes - small.megabytes == pytest.approx(100, abs=10)


def test_gpu_benchmark_runs_every_model_and_baseline(tmp_path):
    gpu.main(gpu_id=-1, output=tmp_path / "out.json", tiny=True)
    models = json.loads((tmp_path / "out.json").read_text())["models"]
    assert list(models) == [TAGGER, RECIPE, *MODELS]
    assert list(models[RECIPE]) == ["training"]
