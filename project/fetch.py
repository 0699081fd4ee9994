"""Fetch a data set, verify it and unpack the files that the workflows read.

python -m project.fetch funsd-r roor
"""

import hashlib
import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlretrieve

import typer

DOWNLOADS = Path("downloads")


class Dataset(NamedTuple):
    """A data set at a pinned commit of a GitHub repository.

    Attributes:
        repository: "OWNER/NAME", or None for a repacked data set, which only `TPP_DATA` has.
        archive: The archive's file name in the directory `TPP_DATA`, which replaces the download.
        member_pattern: A regex for the members to extract. Group 1 is the output path.
        sha256: The checksum of those members. GitHub's archives are not byte-stable.
    """

    repository: str | None
    commit: str
    archive: str
    member_pattern: str
    sha256: str


_TOKEN_PATHS = (
    "chongzhangFDU/Token-Path-Prediction-Datasets",
    "51a8b6b",
    "Token-Path-Prediction-Datasets.tar.gz",
)
_PAGE_PATTERN = r"(data\.\w+\.txt|jsons/\w+\.json)"
DATASETS = {
    "funsd-r": Dataset(
        *_TOKEN_PATHS,
        "FUNSD-r/" + _PAGE_PATTERN,
        "bb06eb3d226608577e3b76c35bce2a111cf4ed96ea73335a06fb11c1ba69acf2",
    ),
    "cord-r": Dataset(
        *_TOKEN_PATHS,
        "CORD-r/" + _PAGE_PATTERN,
        "6ac08d6a683932e9527aab94ccfa3ca29c1b2ce0e4fcf8963893e984a62f74f7",
    ),
    "roor": Dataset(
        "chongzhangFDU/ROOR-Datasets",
        "6c77922",
        "ROOR-Datasets.tar.gz",
        "data/" + _PAGE_PATTERN,
        "35365656855b704f99f7d9245a899de526a0262b37c535bfbb32545a75fe2a4e",
    ),
    "funsd": Dataset(
        "dhkim0225/funsd_xfund_style",
        "6ed2281",
        "funsd.tar.gz",
        r"(en\.(?:train|val)\.json)",
        "36514e8a252dc43b69b8e135028f4e7ae2cbd242ba8cae685b70bf18fce8f08c",
    ),
    "sroie": Dataset(
        "zzzDavid/ICDAR-2019-SROIE",
        "27be427",
        "SROIE.tar.gz",
        r"data/(box/[0-4]\d\d\.csv|key/[0-4]\d\d\.json)",
        "62b703b52d720cfdd3fcffdcacb99e1e31a22d1813262a3e966213e62f9f2e26",
    ),
    "dp-bench": Dataset(
        "opendataloader-project/opendataloader-bench",
        "b4b9505",
        "dp-bench.tar.gz",
        r"(reference\.json)",
        "7fd97c06b58c2af430dce9d37fbe376ecd9748d405a5b1d98fe77166492d489e",
    ),
}

# Each of these archives has a SOURCE.txt with its origin, credit, licence and changes.
_REPACKED_CHECKSUMS = {
    "federal-table-pages": "550125a985979a98dac50de1cec9dd216c9873e5d5361e7c436a6c4fd8393f68",
    "inv3d-templates": "8ae4e4c3d587b5286760708af334aa39450963c06fa877d10eefacba7aa64624",
    "invoice-wording": "0a65b1dbfb11e324c56788fcb38a674071c58b56be0b440fbb4200663b91df93",
    "german-receipts": "83647f4ae76eaf65434c321e841aee2f3339a818e1613c92a70e43fab42d6b21",
    "fillable-forms": "3e8d3f227a8c5d8abb5894fb11d963fe60964d5d27cc2fb34d580e7b3bc0d6d8",
    "naf": "352839ef1403bfca434f7b220c15f8298724d9ef19e12131df37381a2316ecc4",
    "real-tables": "bcaee2b5f414d717427b0eff736c33b033cd0b2842453d2cd437651d229770e8",
    "icdar2013-eu": "b3c69dcd3b35986339fed10c810d02f29f7c58018b306bad96d0f280e7488ba7",
    "xfund": "98e93d2a71702703057b5cabf5e091ea8499586e3d7843eb77adaf78ce3adcf3",
    "invoices": "832d09fde41f2183b71ac31a52d3a1caba3861d7f0e869487be8610c3c94441b",
    "deepform": "67836663e22c9fc30f3386d441f5cf504cfc00d238867ba5ee2388cacebfc3ce",
}
# No part of a path starts with a dot, so every file is written inside the output directory.
_ALL_FILES_PATTERN = r"/((?:[\w-][\w. +-]*/)*[\w-][\w. +-]*)"
DATASETS |= {
    name: Dataset(None, "", f"{name}.tar.xz", name + _ALL_FILES_PATTERN, sha256)
    for name, sha256 in _REPACKED_CHECKSUMS.items()
}


def read_archive(archive: Path, pattern: str) -> dict[str, bytes]:
    files = {}
    try:
        with tarfile.open(archive) as members:
            for member in members:
                match = re.search(f"(?:^|/){pattern}$", member.name)
                if match and (content := members.extractfile(member)):
                    files[match[1]] = content.read()
    except (OSError, EOFError, tarfile.TarError) as error:
        raise SystemExit(f"{archive}: cannot be read ({error}).") from None
    return files


def compute_checksum(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def fetch_dataset(name: str, downloads: Path = DOWNLOADS) -> Path:
    dataset = DATASETS[name]
    with tempfile.TemporaryDirectory() as temporary_directory:
        if data_directory := os.environ.get("TPP_DATA"):
            archive = Path(data_directory) / dataset.archive
            origin = str(archive)
        elif dataset.repository is None:
            raise SystemExit(
                f"{name} has no download URL. "
                f"Set TPP_DATA to a directory that contains {dataset.archive}."
            )
        else:
            archive = Path(temporary_directory) / dataset.archive
            origin = f"https://github.com/{dataset.repository}/archive/{dataset.commit}.tar.gz"
            try:
                urlretrieve(origin, archive)
            except OSError as error:
                raise SystemExit(
                    f"{origin}: cannot be downloaded ({error}). "
                    f"Set TPP_DATA to a directory that contains it as {dataset.archive}."
                ) from None
        files = read_archive(archive, dataset.member_pattern)
    if compute_checksum(files) != dataset.sha256:
        raise SystemExit(f"{origin}: its {name} files do not have the expected SHA-256.")
    target = downloads / name
    shutil.rmtree(target, ignore_errors=True)
    for path, content in files.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_bytes(content)
    return target


def main(names: list[str]) -> None:
    for name in names:
        print(f"{name}: verified and unpacked into {fetch_dataset(name)}")


if __name__ == "__main__":
    typer.run(main)
