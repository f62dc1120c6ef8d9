"""What libraries read from the environment as they load. Importing `lookalike` sets it, for children too."""

import atexit
import glob
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs


def switch_off_telemetry() -> None:
    """ONNX Runtime makes a device id as it is imported, before its own switch could be called."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def give_blas_one_thread() -> None:
    """See `lookalike.parallel`. Only Lookalike's own processes ask for this: a notebook keeps its threads."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"


def find_room_for_caches() -> None:
    """Move those of the per-user caches that cannot be written: Lookalike's, Numba's and the hub's."""
    hub = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "huggingface", "hub")  # noqa: PTH111
    usual = {"LOOKALIKE_CACHE": platformdirs.user_cache_path("lookalike")}
    usual["NUMBA_CACHE_DIR"] = platformdirs.user_cache_path("numba")
    # A hub's cache that holds the model need only be read.
    if not (os.environ.get("HF_HOME") or glob.glob("models--*siglip*", root_dir=hub)):  # noqa: PTH207
        usual["HF_HUB_CACHE"] = hub
    unusable = {name: place for name, place in usual.items() if not _can_be_written(place)}
    # The hub's client does without a token that is absent, but fails where it may not look for one.
    if not (os.environ.get("HF_HOME") or _can_be_sought(token := hub.with_name("token"))):
        unusable["HF_TOKEN_PATH"] = token
    if homeless := [name for name in unusable if not os.environ.get(name)]:
        room = _room()
        os.environ.update({name: str(room / unusable[name].name) for name in homeless})


def _room() -> Path:
    for name, inside in (("LOOKALIKE_CACHE", ""), ("LOOKALIKE_DATA", "cache")):
        room = Path(os.environ.get(name, ""), inside).expanduser().resolve()
        if os.environ.get(name) and _can_be_written(room):
            return room
    room = Path(tempfile.mkdtemp(prefix="lookalike-"))
    atexit.register(shutil.rmtree, room, ignore_errors=True)
    return room


def _can_be_sought(file: Path) -> bool:
    try:
        file.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


def _can_be_written(folder: Path) -> bool:
    """Whether `folder` takes files, or could be made."""
    nearest = next((each for each in (folder, *folder.parents) if os.path.lexists(each)), folder)
    return folder.is_absolute() and os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()
