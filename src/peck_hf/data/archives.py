"""The official archives of the public data sets: download, verify and unpack them."""

import hashlib
import http.client
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from typing import NamedTuple

lazy from tqdm import tqdm

from ..models.errors import InputError
from ..staging import staged_folder

_TIMEOUT_SECONDS = 60


class Archive(NamedTuple):
    """Where its authors publish a data set, and their checksum if they give one."""

    url: str
    sha256: str | None
    needs_browser: bool = False


ARCHIVES = {
    "personachat": Archive(
        "http://parl.ai/downloads/personachat/personachat.tgz",
        "507cf8641d333240654798870ea584d854ab5261071c5e3521c20d8fa41d5622",
    ),
    "convai2": Archive(
        "http://parl.ai/downloads/convai2/convai2_fix_723.tgz",
        "d0ae89defe2fd0b0a4221eaa642a457d7d40cef475f54798119c7f3b8dd9361d",
    ),
    "dnli": Archive(
        "https://drive.google.com/file/d/1WtbXCv3vPB5ql6w0FVDmAEMmWadbrCuG/view",
        "1164b0d9a0a1a6006891a6d4435a6a813464bc9b1e2f1ec5ce28c47267ad5e42",
        needs_browser=True,
    ),
    "anion": Archive(
        "https://drive.google.com/file/d/1WmI7SbXqIGUb8AbiF9XPwt2DfR2FBXgP/view", None, needs_browser=True
    ),
}


def fetch(name: str, folder: str | Path, downloaded: str | Path | None = None) -> None:
    """Unpack a data set's archive into a folder, once its checksum is right.

    Args:
        downloaded: A copy of the archive, to use instead of the network.
    """
    archive = ARCHIVES[name]
    if archive.needs_browser and not downloaded:
        raise InputError(f"{name} needs a browser: save {archive.url} and pass that file with --input")
    with staged_folder(folder, f"copy of {name}") as staged, tempfile.TemporaryDirectory(dir=staged) as scratch:
        path = Path(downloaded) if downloaded else _download(archive.url, Path(scratch))
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if archive.sha256 not in (None, found):
            source = downloaded or archive.url
            raise InputError(f"{source} is not the official {name}: its SHA-256 is {found}, not {archive.sha256}")
        try:
            shutil.unpack_archive(path, staged, "zip" if zipfile.is_zipfile(path) else "tar")
        except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
            raise InputError(f"cannot unpack {path}: {error}") from None


def _download(url: str, folder: Path) -> Path:
    path = folder / "archive"
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            tqdm.wrapattr(response, "read", total=response.length, desc="downloading") as counted,
            path.open("wb") as file,
        ):
            shutil.copyfileobj(counted, file)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {url}: {error}; a copy from elsewhere can be given with --input") from None
    return path
