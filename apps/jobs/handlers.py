"""The functions that jobs call. A job stores its handler's key, so it survives that function's moving."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from lookalike.errors import UserError

# Every module that holds a handler. They are imported in turn until a job's key is known.
MODULES = (
    "apps.indexing.pipeline",
    "apps.indexing.learning",
    "apps.indexing.closer_look",
    "apps.indexing.deleting",
    "apps.indexing.derive.portmanteau.jobs",
    "apps.indexing.trash",
    "apps.evaluation.experiments",
)

Handler = TypeVar("Handler", bound=Callable[..., Any])

_by_key: dict[str, Callable[..., Any]] = {}


def handler(key: str) -> Callable[[Handler], Handler]:
    """Let jobs call the function as `key`. Queued jobs hold keys, so changing one takes a migration."""

    def register(function: Handler) -> Handler:
        if _by_key.setdefault(key, function) is not function:
            raise ValueError(f"Two handlers have the key {key!r}.")
        return function

    return register


def key_of(function: Callable[..., Any]) -> str:
    for key, registered in _by_key.copy().items():  # another thread may be importing more
        if registered is function:
            return key
    raise ValueError(f"{function.__name__} lacks @handler.")


def find_handler(key: str) -> Callable[..., Any]:
    for module in MODULES:
        if key not in _by_key:
            import_module(module)
    if key not in _by_key:
        raise UserError(f"This worker knows no job called “{key}”. Another version of Lookalike queued it.")
    return _by_key[key]
