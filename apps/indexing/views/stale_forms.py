"""A form that was opened before somebody else's change must not undo it."""

import hashlib
from typing import Any

from django import forms


class VersionedForm(forms.BaseForm):
    """Carries a checksum of the values that it was opened with."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        values = [self[name].initial for name in self.fields]
        said = repr([sorted(map(str, value)) if isinstance(value, list) else value for value in values])
        self.version = hashlib.sha256(said.encode()).hexdigest()[:16]

    @property
    def is_stale(self) -> bool:
        return self.data.get("version", self.version) != self.version
