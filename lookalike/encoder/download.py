"""Fetching a model's published files into the Hugging Face cache."""

import errno
import io
from pathlib import Path
from typing import Any

from huggingface_hub import (
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from tqdm import tqdm

from lookalike.encoder.cache import Progress
from lookalike.encoder.checkpoint import read_config
from lookalike.encoder.errors import EncoderError
from lookalike.encoder.layout import CONFIG, PREPROCESSOR_CONFIG, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS


def download(model: str, progress: Progress) -> Path:
    """The folder with the files of `model`. Progress counts the weights, which dwarf the other files."""

    class Bytes(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress("Downloading the model", int(self.n), int(self.total or 0))

        def update_transfer(self, n: float) -> None:
            """Without this method, Xet downloads open a second bar that counts the same bytes."""

        def set_transfer_postfix_str(self, postfix: str, refresh: bool = False) -> None:
            """Xet downloads call this wherever `update_transfer` exists."""

    class Silent(Bytes):
        def update(self, n: float | None = 1) -> None:
            pass

    folder = _fetch(model, CONFIG, "main", Silent).parent
    # A model of another kind is refused before its gigabytes are fetched.
    read_config(folder, model)
    for name in (PREPROCESSOR_CONFIG, TOKENIZER_CONFIG, TOKENIZER, WEIGHTS):
        # The folder is named for its commit, so all files come from one version of the model.
        _fetch(model, name, folder.name, Bytes if name == WEIGHTS else Silent)
    return folder


def _fetch(model: str, name: str, revision: str, bar: type[tqdm]) -> Path:
    try:
        if not isinstance(try_to_load_from_cache(model, name, revision=revision), str):
            # Fails at once without a network, where the download itself retries for over 20 seconds.
            get_hf_file_metadata(hf_hub_url(model, name, revision=revision))
        return Path(hf_hub_download(model, name, revision=revision, tqdm_class=bar))
    except errors.HFValidationError as error:
        raise EncoderError(f"The model {model} is neither a folder nor a Hugging Face name.") from error
    # The HTTP client, the Xet client and the file system share no narrower base class.
    except Exception as error:
        raise EncoderError(f"Cannot download the model {model}: {_cause(error, name)}.") from error


def _cause(error: BaseException, name: str) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"it has no file {name}"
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
