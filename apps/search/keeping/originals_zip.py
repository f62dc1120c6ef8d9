"""A zip of pictures, each with its RAW partners and its sidecars, in the folders that they have."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count

from apps.library.files.location import open_download
from apps.library.ingest.listing import open_within, suffix_of
from apps.library.models import Collection, Image
from apps.search.keeping.companions import Companions, folded
from apps.search.keeping.zips import Member
from lookalike.location.xmp import clean_xmp

WITHHELD = "It may tell where the picture was taken"


class Packer:
    def __init__(self, collection: Collection, *, with_location: bool) -> None:
        self.left_out: list[str] = []
        self.names: dict[int, str] = {}  # of the pictures in the zip, by id
        self._root, self._with_location = collection.root, with_location
        self._companions = Companions(collection.root)
        self._sources: dict[str, str] = {}  # for each folded name in the zip, the path of what it holds

    def members(self, image: Image) -> Iterator[Member]:
        with ExitStack() as opened:
            if not (own := self._original(image)):
                return
            group = {image.path: own}
            group |= self._companions_of(image) if self._with_location else self._cleaned(image, own.name)
            for member in group.values():
                opened.callback(member.source.close)
            mark = self._free_mark(group)
            self.names[image.pk] = _marked(own.name, mark)
            for path, member in group.items():
                if folded(name := _marked(member.name, mark)) not in self._sources:  # namesakes share some
                    self._sources[folded(name)] = path
                    yield member._replace(name=name)

    def _free_mark(self, group: dict[str, Member]) -> str:
        """A picture's files are renamed together, if one of them would overwrite another picture's."""
        marks = (f" ({number})" if number > 1 else "" for number in count(1))
        return next(
            mark
            for mark in marks
            if all(
                self._sources.get(folded(_marked(m.name, mark)), path) == path for path, m in group.items()
            )
        )

    def _original(self, file: Image) -> Member | None:
        try:
            source, name = open_download(file, with_location=self._with_location)
        except OSError as error:
            self.left_out.append(f"{file.path}: {error.strerror}")
            return None
        return Member(name, source, file.modified / 1e9)

    def _companions_of(self, image: Image) -> dict[str, Member]:
        found = {file.path: member for file in image.files[1:] if (member := self._original(file))}
        for path in self._sidecars(image):
            try:
                source = open_within(self._root, path)
            except OSError as error:
                self.left_out.append(f"{path}: {error.strerror}")
            else:
                found[path] = Member(path, source, os.fstat(source.fileno()).st_mtime)
        return found

    def _cleaned(self, image: Image, name: str) -> dict[str, Member]:
        """One XMP sidecar, of the harmless properties. No other kind, and no RAW file, can be made safe."""
        self.left_out += [f"{file.path}: {WITHHELD}" for file in image.files[1:]]
        packets = {}
        for path in self._sidecars(image):
            try:
                if suffix_of(path) == ".xmp":
                    packets[path] = self._companions.read(path)
                else:
                    self.left_out.append(f"{path}: {WITHHELD}")
            except OSError as error:
                self.left_out.append(f"{path}: {error.strerror}")
        if not (packet := clean_xmp(*packets.values())):
            return {}
        return {f"{image.path}.xmp": Member.new(f"{name}.xmp", packet)}

    def _sidecars(self, image: Image) -> list[str]:
        paths = [path for file in image.files for path in file.sidecars.values_list("path", flat=True)]
        try:
            paths += [path for file in image.files for path in self._companions.of(file.path)]
        except OSError as error:
            self.left_out.append(f"The sidecars of {image.path}: {error.strerror}")
        return list(dict.fromkeys(paths))


def _marked(path: str, mark: str) -> str:
    """Before the first dot, so that a.jpg, a.xmp and a.jpg.json still belong together."""
    folder, slash, name = path.rpartition("/")
    start, dot, rest = name.partition(".")
    return f"{folder}{slash}{start}{mark}{dot}{rest}"
