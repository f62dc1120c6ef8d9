"""Fetching a model's published files into the Hugging Face cache."""

import errno
import hashlib
import io
import re
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import (
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.file_download import http_get, repo_folder_name
from huggingface_hub.utils import build_hf_headers
from tqdm import tqdm

from lookalike import DEFAULT_MODEL
from lookalike.encoder.building.pretrained import read_config
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import CONFIG, PREPROCESSOR_CONFIG, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS
from lookalike.progress import OnStage

# Changing one of these needs a new RECIPE, since a build is found by its model's name.
REVISIONS = {
    DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}

constants.HF_HUB_DISABLE_TELEMETRY = True  # for a notebook that imported the client before Lookalike


def download(model: str, progress: OnStage) -> Path:
    """The folder with the files of `model`, which is NAME or NAME@REVISION.

    Progress counts the weights, which dwarf the other files.
    """

    class Bytes(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress("Downloading the model", int(self.n), int(self.total or 0))

    class Silent(Bytes):
        def update(self, n: float | None = 1) -> None:
            pass

    model, _, revision = model.partition("@")
    folder = _fetch(model, CONFIG, revision or REVISIONS.get(model, "main"), Silent).parent
    # A model of another kind is refused before its gigabytes are fetched.
    read_config(folder, model)
    for name in (PREPROCESSOR_CONFIG, TOKENIZER_CONFIG, TOKENIZER, WEIGHTS):
        # The folder is named for its commit, so all files come from one version of the model.
        _fetch(model, name, folder.name, Bytes if name == WEIGHTS else Silent)
    return folder


def _fetch(model: str, name: str, revision: str, bar: type[tqdm]) -> Path:
    try:
        if isinstance(cached := try_to_load_from_cache(model, name, revision=revision), str):
            # The cache links each file to a blob that is named for its checksum.
            link = Path(cached)
            if not link.is_symlink() or _has_checksum(link, link.readlink().name):
                return link
            link.resolve().unlink()
            link.unlink()
        _fetch_blob(model, hf_hub_url(model, name, revision=revision), bar)
        return Path(hf_hub_download(model, name, revision=revision, tqdm_class=bar))  # which links it
    except errors.HFValidationError as error:
        raise EncoderError(f"The model {model} is neither a folder nor a Hugging Face name.") from error
    # The HTTP client and the file system share no narrower base class.
    except Exception as error:
        raise EncoderError(f"Cannot download the model {model}: {_cause(error, name)}.") from error


def _fetch_blob(model: str, url: str, bar: type[tqdm]) -> None:
    """Carry on from the bytes that earlier tries left. `hf_hub_download` would throw them away."""
    remote = get_hf_file_metadata(url)
    if not re.fullmatch(r"[\w-]+", etag := remote.etag or ""):
        raise ValueError("the answer does not come from a model hub")
    blob = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=model, repo_type="model"), "blobs", etag)
    part = blob.with_suffix(".part")
    blob.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(blob.with_suffix(".lock")):
        if blob.exists():
            return
        if part.exists() and part.stat().st_size > (remote.size or 0):
            part.unlink()
        with part.open("ab") as file:
            headers = build_hf_headers()
            http_get(
                url, file, resume_size=file.tell(), expected_size=remote.size, headers=headers, tqdm_class=bar
            )
        if not _has_checksum(part, etag):
            part.unlink()
            raise ValueError("a file arrived damaged")
        part.replace(blob)


def _has_checksum(file: Path, etag: str) -> bool:
    """The hub tags a large file with its SHA-256, and a small one with its Git id. A mirror may not."""
    if re.fullmatch("[0-9a-f]{64}", etag):
        start = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", etag):
        start = hashlib.sha1(b"blob %d\0" % file.stat().st_size, usedforsecurity=False)
    else:
        return True
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: start).hexdigest() == etag


def _cause(error: BaseException, name: str) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"it has no file {name}"
    if isinstance(error, errors.RevisionNotFoundError):
        return "the server does not have that revision of it"
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        if status == 403 or isinstance(error, errors.GatedRepoError):
            return f"access to it is refused (HTTP {status})"
        if status in (401, 404):
            return f"there is no such folder and no public model of that name (HTTP {status})"
        return f"the server answered HTTP {status}; try again later"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk that holds {constants.HF_HUB_CACHE} is full"
    if isinstance(error, OSError) and error.filename:
        return str(error)
    return f"check the network connection and try again ({str(error).rstrip('.') or type(error).__name__})"
