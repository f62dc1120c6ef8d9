"""XMP sidecars with labels as keywords, as a zip that can be unpacked over the library and loses nothing."""

from collections.abc import Iterator, Sequence
from itertools import chain

from apps.indexing.generations import live_generation
from apps.library.batches import batches
from apps.library.files.location import shown_keywords
from apps.library.ingest.listing import suffix_of
from apps.library.models import Collection, Image, fetch_files
from apps.search.keeping.companions import Companions, stem_of
from apps.search.keeping.records import records
from apps.search.keeping.zips import Member, zipped
from lookalike.errors import UserError
from lookalike.imaging.formats import RAW_SUFFIXES
from lookalike.metadata.details import Details
from lookalike.metadata.keywording import GUESS, with_keywords

NOTHING = "None of these pictures has a label, so there is nothing to put in a sidecar."
WITHHELD = "It may tell where the picture was taken, and a copy without that would lose the rest. Sign in"


class XmpExport:
    def __init__(
        self, collection: Collection, ids: Sequence[int], *, with_location: bool, machine_labels: bool
    ) -> None:
        self.written, self.left_out = 0, list[str]()
        self._collection, self._ids = collection, ids
        self._with_location, self._machine_labels = with_location, machine_labels
        self._companions = Companions(collection.root)

    def content(self) -> Iterator[bytes]:
        labelled = self._labelled()
        if (first := next(labelled, None)) is None:
            raise UserError(NOTHING + ("" if self._machine_labels else " The machine’s can be asked for."))
        members = (member for each in chain([first], labelled) for member in self._sidecars(*each))
        return zipped(members, self.left_out)

    def _labelled(self) -> Iterator[tuple[Image, list[str]]]:
        generation = live_generation(self._collection) if self._machine_labels else None
        for rows in batches(records(self._collection, generation, self._ids)):
            keywords = {
                row["id"]: row["labels"] + [GUESS + name for name in row["machine_labels"]] for row in rows
            }
            images = self._collection.images.in_bulk([pk for pk in keywords if keywords[pk]])
            fetch_files(images.values())
            yield from ((images[pk], keywords[pk]) for pk in keywords if pk in images)

    def _sidecars(self, image: Image, keywords: list[str]) -> Iterator[Member]:
        files, targets = image.files, dict[str, tuple[str | None, list[Image]]]()
        try:
            for file in files:
                for name, source in self._targets(file.path, {each.path for each in files}).items():
                    targets.setdefault(name, (source, []))[1].append(file)
        except OSError as error:  # and a new sidecar might replace one that could not be seen
            self.left_out.append(f"The sidecars of {image.path}: {error.strerror}")
            return
        for name, (source, described) in targets.items():
            try:
                content = self._content(source, described, keywords)
            except (OSError, UserError) as error:
                self.left_out.append(f"{source}: {getattr(error, 'strerror', error)}")
            else:
                self.written += 1
                yield Member.new(name, content)

    def _targets(self, path: str, own: set[str]) -> dict[str, str | None]:
        """The names of a file's sidecars, each with the existing one from which it starts.

        Lightroom looks for a.xmp beside a RAW file, and darktable and digiKam for a.jpg.xmp. If another
        picture has the same stem, a.xmp is left to the RAW one, or it would give its labels to both.
        """
        namesakes = self._companions.namesakes(path)
        if path not in namesakes:
            raise FileNotFoundError(2, "The picture has moved or gone since it was indexed")
        full, short = (
            [each for each in find(path) if suffix_of(each) == ".xmp"]
            for find in (self._companions.by_full_name, self._companions.by_stem)
        )
        raw = [each for each in namesakes if suffix_of(each) in RAW_SUFFIXES]
        has_stem = raw[0] in own if raw else own.issuperset(namesakes)
        if existing := full + (short if has_stem else []):
            return {name: name for name in existing}
        name = f"{stem_of(path) if has_stem and path in raw else path}.xmp"
        return {name: short[0] if short else None}

    def _content(self, source: str | None, files: list[Image], keywords: list[str]) -> bytes:
        if source and not self._with_location:
            raise UserError(WITHHELD)
        own = [keyword for file in files for keyword in file.embedded.get("keywords", [])]
        details = Details.of(files[0].embedded.get("details", {}))
        basics = {"Rating": details.rating, "Label": details.colour_label}
        return with_keywords(
            self._companions.read(source) if source else b"",
            keywords,
            shown_keywords(own, with_location=self._with_location),
            {name: value for name, value in basics.items() if value},
        )
