"""What an admin can say about a collection."""

from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User

from apps.indexing.generations import concept_key
from apps.indexing.views.stale_forms import VersionedForm
from apps.library.files.decoding import read_sheet_safely
from apps.library.ingest.exclusions import checked_patterns
from apps.library.ingest.listing import has_pictures
from apps.library.ingest.sources import allowed_folder, can_move_to, free_name, point_at
from apps.library.metadata import tables
from apps.library.models import Collection
from apps.library.typed_text import TypedField
from lookalike import DEFAULT_MODEL
from lookalike.errors import UserError
from lookalike.metadata import TABLE_SUFFIXES
from lookalike.semantics.everyday import everyday_concepts

MAX_CONCEPTS = 2000
MAX_CONCEPT_LENGTH = 100
MODELS = {DEFAULT_MODEL: "SigLIP 2, many languages", "google/siglip-base-patch16-224": "SigLIP, English only"}
LABELS = {
    "public": "Public: anyone who can reach this site may search it",
    "members": "Shared with",
    "shows_location": "Visitors and holders of shared links may see where pictures were taken",
    "labels_from_folders": "Label each picture with the name of its folder",
    "features": "Describe pictures by",
    "closer_look": "Look closer at each picture, for written words and small things",
}


class TableField(forms.FileField):
    """Cleans to the name and bytes of a metadata file that can be read."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            label="Labels and captions",
            help_text="CSV, TSV, Excel, JSON Lines or COCO JSON, with a column that names each file.",
            widget=forms.FileInput({"accept": ",".join(sorted(TABLE_SUFFIXES))}),
            **options,
        )

    def clean(self, data: Any, initial: Any = None) -> tuple[str, bytes] | None:
        if not (file := super().clean(data, initial)):
            return None
        try:
            read_sheet_safely(content := tables.read_stream(file), file.name)
        except UserError as error:
            raise forms.ValidationError(str(error)) from error
        return file.name, content


class PatternsField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(
            required=False,
            label="Leave out",
            help_text="One pattern on each line, as in a .gitignore: Exports/ or *.psd.",
            widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
        )

    def prepare_value(self, value: Any) -> str:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        try:
            return checked_patterns(str(value or "").splitlines())
        except UserError as error:
            raise forms.ValidationError(str(error)) from error


def _server_folder(text: str) -> Path | None:
    try:
        return allowed_folder(text) if text else None
    except UserError as error:
        raise forms.ValidationError(str(error)) from error


class TableForm(forms.Form):
    metadata = TableField()


class NewCollectionForm(forms.ModelForm):
    """Its files come with it from a browser without JavaScript, and otherwise follow in chunks."""

    metadata = TableField(required=False)
    server_folder = forms.CharField(required=False, label="Or index a folder on the server, in place")
    first_file = forms.CharField(required=False, widget=forms.HiddenInput)  # names a collection left unnamed

    class Meta:
        model = Collection
        fields = ["name", "public", "labels_from_folders", "features"]
        labels = LABELS

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].required = self.fields["features"].required = False
        self.fields["name"].widget.attrs["placeholder"] = "That of the folder or archive"
        self.fields["server_folder"].help_text = f"Inside {' or '.join(map(str, settings.ROOTS))}."
        if not settings.ROOTS:
            del self.fields["server_folder"]

    def clean_server_folder(self) -> Path | None:
        return _server_folder(self.cleaned_data["server_folder"])

    def clean(self) -> None:
        folder, file = self.cleaned_data.get("server_folder"), self.files.get("files")
        first = self.cleaned_data.get("first_file") or str(file or "")
        if not self.errors and bool(folder) == bool(first):
            raise forms.ValidationError(
                "Choose files or a server folder, not both." if folder else "Choose some files."
            )
        wish = folder.name if folder else first.partition("/")[0].partition(".")[0]
        self.cleaned_data["name"] = self.cleaned_data.get("name") or free_name(wish)
        super().clean()

    def save(self, commit: bool = True) -> Collection:
        if folder := self.cleaned_data.get("server_folder"):
            point_at(self.instance, folder)
        collection = super().save()
        if table := self.cleaned_data["metadata"]:
            try:
                tables.add_table(collection, table[0], table[1], tables.State.OFFERED)
            except UserError:
                collection.delete()  # which frees its name for another try
                raise
        return collection


class DetailsForm(VersionedForm, forms.ModelForm):
    model = forms.ChoiceField(
        required=False, help_text="Search goes on with the old one until the new index is whole."
    )
    exclusions = PatternsField()
    moved_to = forms.CharField(required=False, label="If the folder has moved, its new place")

    class Meta:
        model = Collection
        fields = [
            "name",
            "public",
            "members",
            "shows_location",
            "labels_from_folders",
            "exclusions",
            "features",
            "model",
            "closer_look",
        ]
        labels = LABELS
        help_texts = {"closer_look": "It works in spare time. Turning it off keeps what it has found."}
        widgets = {"members": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["members"].queryset = User.objects.filter(is_staff=False).order_by("username")
        fields["model"].choices = [
            ("", f"The site's: {MODELS.get(settings.MODEL, settings.MODEL)}"),
            *MODELS.items(),
        ]
        if not settings.CLOSER_LOOK:
            del fields["closer_look"]
        if self.instance.folder and settings.ROOTS:
            self["moved_to"].help_text = f"It was at {self.instance.folder}."
        else:
            del fields["moved_to"]

    def clean_moved_to(self) -> Path | None:
        if (folder := _server_folder(self.cleaned_data["moved_to"])) and not has_pictures(folder):
            raise forms.ValidationError("That folder holds no pictures.")
        if folder and not can_move_to(self.instance, folder):
            raise forms.ValidationError(f"The pictures are still in {self.instance.folder}.")
        return folder

    def save(self, commit: bool = True) -> Collection:
        saved = set(self.fields) - {"members", "moved_to"}
        if folder := self.cleaned_data.get("moved_to"):
            self.instance.folder, saved = str(folder), saved | {"folder"}
        self.instance.save(update_fields=saved)
        self.instance.members.set(self.cleaned_data["members"])
        return self.instance


class LabellerForm(forms.ModelForm):
    class Meta:
        model = Collection
        fields = ["labeller"]
        labels = {"labeller": "Search uses"}


class RenameForm(forms.Form):
    old = TypedField()
    new = TypedField(max_length=MAX_CONCEPT_LENGTH, error_messages={"required": "Type the label's new name."})


class DescriptionForm(VersionedForm, forms.Form):
    labels = TypedField(
        required=False, max_length=5000, help_text="One on each line.", widget=forms.Textarea({"rows": 3})
    )
    caption = TypedField(required=False, max_length=20_000, widget=forms.Textarea({"rows": 4}))

    def clean_labels(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cleaned_data["labels"].splitlines())))

    def clean_caption(self) -> str:
        return self.cleaned_data["caption"].replace("\r\n", "\n")


class VocabularyForm(VersionedForm, forms.Form):
    concepts = TypedField(
        required=False,
        label="Concepts, one on each line",
        help_text="Empty the box to go back to the built-in list.",
        widget=forms.Textarea({"rows": 12, "spellcheck": "false"}),
    )

    def clean_concepts(self) -> list[str]:
        """The new vocabulary: empty for the built-in one."""
        lines = self.cleaned_data["concepts"].replace(",", "\n").splitlines()
        spellings = {concept_key(line): " ".join(line.split()) for line in lines}
        concepts = [concept for key, concept in spellings.items() if key]
        if len(concepts) > MAX_CONCEPTS or any(len(concept) > MAX_CONCEPT_LENGTH for concept in concepts):
            raise forms.ValidationError(
                f"Give at most {MAX_CONCEPTS:,} concepts, of up to {MAX_CONCEPT_LENGTH} characters each."
            )
        return [] if concepts == list(everyday_concepts()) else concepts
