"""Fields for what people type. A Mac may write "ö" as two characters, which these make one."""

from typing import Any

from django import forms
from django.db import models

from lookalike.metadata.charsets import composed


class NameField(models.CharField):
    """Composed both when it is saved and when it is looked up."""

    def to_python(self, value: Any) -> Any:
        return (text := super().to_python(value)) and composed(text)

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        setattr(model_instance, self.attname, name := self.to_python(super().pre_save(model_instance, add)))
        return name

    def deconstruct(self) -> Any:
        """The database has a plain text column, and migrations see its values as they are."""
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.CharField", arguments, options


class TypedField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        return (text := super().to_python(value)) and composed(text)
