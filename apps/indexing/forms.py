"""What an admin can say about a collection."""

from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from apps.indexing.generations import concept_key
from apps.library.archives import check_archive
from apps.library.metadata import checked_metadata
from apps.library.models import Collection
from apps.library.sources import free_name, keep_upload, uploaded_path
from apps.library.writing import write_whole
from lookalike.errors import UserError
from lookalike.semantics.vocabulary import everyday_concepts

MAX_CONCEPTS = 2000
MAX_CONCEPT_LENGTH = 100


class CollectionForm(forms.ModelForm):
    metadata = forms.FileField(
        required=False,
        label="Labels and captions",
        help_text="A CSV file with a “path” column and any of “label”, “caption” and “split”.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
    )

    class Meta:
        model = Collection
        fields = ["name", "public", "labels_from_folders", "features"]
        labels = {
            "features": "Describe pictures by",
            "public": "Public: anyone who can reach this site may search it",
            "labels_from_folders": "Label each picture with the name of its folder",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.fields["features"].required = False

    def clean_metadata(self) -> bytes | None:
        try:
            return self.cleaned_data["metadata"] and checked_metadata(self.cleaned_data["metadata"])
        except UserError as error:
            raise forms.ValidationError(str(error)) from error

    def save(self, commit: bool = True) -> Collection:
        collection = super().save()
        if self.cleaned_data["metadata"]:
            write_whole(collection.metadata_file, self.cleaned_data["metadata"])
        return collection


class UploadForm(CollectionForm):
    upload = forms.FileField(
        label="A zip or tar of pictures",
        widget=forms.FileInput({"accept": ".zip,.tar,.tgz,.gz", "data-drop": ""}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].required = False
        self.fields["name"].widget.attrs["placeholder"] = "The archive's name"

    def clean_upload(self) -> UploadedFile:
        try:
            check_archive(Path(uploaded_path(self.cleaned_data["upload"])))
        except UserError as error:
            raise forms.ValidationError("That is not a complete zip or tar archive.") from error
        return self.cleaned_data["upload"]

    def save(self, commit: bool = True) -> Collection:
        upload = self.cleaned_data["upload"]
        self.instance.name = self.instance.name or free_name(Path(upload.name).stem.removesuffix(".tar"))
        collection = super().save()
        keep_upload(collection, upload)
        return collection


class LabellerForm(forms.ModelForm):
    class Meta:
        model = Collection
        fields = ["labeller"]
        labels = {"labeller": "Search uses"}


class VocabularyForm(forms.Form):
    concepts = forms.CharField(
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
