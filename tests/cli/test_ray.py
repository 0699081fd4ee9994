"""Jobs on Ray. Ray can probe the network, so it starts only where loopback is the only interface.

To run them: unshare -n sh -c 'ip link set lo up && pytest tests/cli/test_ray.py'
"""

import json
import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from spacy_tpp import TppError
from spacy_tpp.jobs.files import compute_input_digest
from spacy_tpp.jobs.messages import FileResult
from spacy_tpp.jobs.ray_job import PartOutput
from spacy_tpp.writing import compute_file_digest

IDENTITY = {"--format": "jsonl"}


def is_network_isolated():
    return sys.platform == "linux" and [name for _, name in socket.if_nameindex()] == ["lo"]


@pytest.fixture
def files(run, write_words):
    return [write_words(f"in/{n:02}.json", f"Total: {n}") for n in range(20)]


def write_pending_parts(sources, *, resume=True):
    """Do the work of the actors without Ray, and return the files that were pending."""
    Path("out").mkdir(exist_ok=True)
    output = PartOutput(Path("out"), IDENTITY, sources, resume=resume)
    for name, part_sources in output.pending_parts.items():
        Path("out", f".{name}").write_text("\n".join(part_sources))
        results = [FileResult(source, compute_input_digest(source)) for source in part_sources]
        output.commit_part(name, compute_file_digest(f"out/.{name}"), results)
    return [source for sources in output.pending_parts.values() for source in sources]


def test_parts_are_resumed_by_the_journal(files, write_words):
    assert write_pending_parts(files[:18], resume=False) == files[:18]
    with pytest.raises(TppError, match="not empty"):
        write_pending_parts(files, resume=False)
    min(Path("out").glob("part-*")).unlink()
    assert write_pending_parts(files) == files[:8] + files[18:]

    write_words(files[9], "Total: changed")
    with pytest.raises(TppError, match=r"08\.json is no longer an input"):
        write_pending_parts(files[9:])
    os.rename("in", "moved")
    moved_files = [file.replace("in/", "moved/") for file in files]
    assert write_pending_parts(moved_files) == moved_files[8:16]
    assert sum(len(part.read_text().split()) for part in Path("out").glob("part-*")) == 20

    min(Path("out").glob("part-*")).write_text("edited")
    write_words(moved_files[0], "Total: changed")
    with pytest.raises(TppError, match="was edited"):
        write_pending_parts(moved_files)


@pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")
@pytest.mark.skipif(not is_network_isolated(), reason="needs a loopback-only network namespace")
def test_local_ray_gives_the_results_of_a_local_job(run, files, tmp_path):
    from pyarrow import parquet

    def summarize(records):
        return [(record["source"], record["text"], len(record["fields"])) for record in records]

    Path(files[10]).write_text("damaged")
    arguments = ["extract", "in", "--ray", "local", "-o", "out", "-f", "parquet", "-j", "1"]
    # Only a process that has not imported Ray yet can restrict it to loopback.
    result = subprocess.run(
        [sys.executable, "-m", "spacy_tpp", *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"HOME": str(tmp_path)},
    )
    assert f"error: {files.pop(10)}: " in result.stderr
    assert result.stderr.endswith("error: 1 of 20 files gave no result.\n")
    assert result.returncode == 1
    expected = json.loads(run("extract", *files, "-f", "json").stdout)
    assert summarize(parquet.read_table("out").to_pylist()) == summarize(expected)
    assert "another --pages" in run(*arguments, "--resume", "--pages", 1, status=1).stderr
    os.remove("in/10.json")
    assert run(*arguments, "--resume").stderr == "Resuming: 19 of 19 files are finished.\n"
