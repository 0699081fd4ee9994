import io
import tarfile
from urllib.error import URLError

import pytest

from project import fetch

FILES = {"jsons/a.json": b"{}", "data.train.txt": b"jsons/a.json"}


def write_archive(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"top/data/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    """Write a small data set to `TPP_DATA`, and disable downloads."""

    def raise_offline(*_):
        raise URLError("offline")

    dataset = fetch.DATASETS["roor"]._replace(sha256=fetch.compute_checksum(FILES))
    monkeypatch.setitem(fetch.DATASETS, "small", dataset)
    monkeypatch.setattr(fetch, "urlretrieve", raise_offline)
    monkeypatch.setenv("TPP_DATA", str(tmp_path))
    write_archive(tmp_path / dataset.archive, {**FILES, "images/a.png": b"", "../../up.json": b""})
    return tmp_path / dataset.archive


def read_directory(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*.*")
    }


def test_only_matching_members_are_extracted(tmp_path):
    (fetch.fetch_dataset("small", tmp_path / "out") / "stale.json").touch()
    assert read_directory(fetch.fetch_dataset("small", tmp_path / "out")) == FILES
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["small"]


def test_checksum_mismatch_keeps_the_previous_download(archive, tmp_path):
    directory = fetch.fetch_dataset("small", tmp_path / "out")
    write_archive(archive, {**FILES, "jsons/a.json": b"[]"})
    with pytest.raises(SystemExit, match="SHA-256"):
        fetch.fetch_dataset("small", tmp_path / "out")
    assert read_directory(directory) == FILES


@pytest.mark.parametrize("byte_count", [None, 0, 60])
def test_error_names_a_missing_or_truncated_archive(archive, tmp_path, byte_count):
    if byte_count is None:
        archive.unlink()
    else:
        archive.write_bytes(archive.read_bytes()[:byte_count])
    with pytest.raises(SystemExit, match=f"(?s){archive.name}: cannot be read"):
        fetch.fetch_dataset("small", tmp_path / "out")


def test_pinned_commit_is_downloaded_without_tpp_data(tmp_path, monkeypatch):
    monkeypatch.delenv("TPP_DATA")
    with pytest.raises(SystemExit, match=r"archive/6c77922\.tar\.gz: cannot be .*Set TPP_DATA"):
        fetch.fetch_dataset("small", tmp_path / "out")
    monkeypatch.setattr(fetch, "urlretrieve", lambda _, path: write_archive(path, FILES))
    assert read_directory(fetch.fetch_dataset("small", tmp_path / "out")) == FILES


def test_repacked_data_set_requires_tpp_data(tmp_path, monkeypatch):
    monkeypatch.delenv("TPP_DATA")
    with pytest.raises(SystemExit, match=r"naf has no download URL.*naf\.tar\.xz"):
        fetch.fetch_dataset("naf", tmp_path / "out")
