"""What systems and other programs leave among people's pictures."""

import re
from collections.abc import Iterable

MARKERS = {".nomedia": "It has a .nomedia file.", "CACHEDIR.TAG": "A CACHEDIR.TAG file marks it as a cache."}

# Nearly every folder has some of these, and none is worth a line in a report.
_BOOKKEEPING = {
    *("__macosx", "@eadir", ".@__thumb", ".appledouble", "system volume information"),
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"),
}
_APPLE_LIBRARY = r"([^/]*\.(photos|(migrated)?(photo|ap))library|iphoto library)"
_FOLDERS = {  # how the path of each kind ends
    "It is a recycle bin.": (
        r"[#@]recycle|@sharebin|\$recycle\.bin|(?-i:RECYCLE[RD])|network trash folder|lost\+found",
        r"\.trash(es|-\d+)?|\.recycle|\.dtrash|files_trashbin",
    ),
    "It holds snapshots or earlier versions.": (
        r"[#~]snapshot|@recently-snapshot|@sharesnap|\.snapshots?|\.zfs|timeshift(-btrfs)?/snapshots[^/]*",
        r"backups\.backupdb|\.stversions|\.dropbox\.cache|files_versions",
    ),
    "It is another program's cache of previews.": (
        rf"{_APPLE_LIBRARY}/(?!(originals|masters|\d{{4}})\Z)[^/]+|ipod photo cache",
        r"[^/]*\.(lrdata|lrcat-data)|[^/]*\.lrlibrary/[^/]+/(previews|proxies|thumbnails)",
        r"(captureone|[^/]*\.cocatalog|adobe/bridge[^/]*)/cache|luminar[^/]*/previewcache",
        r"picasa2/(db3|cache)|darktable/mipmaps-[^/]*|shotwell/thumbs|appdata_[^/]+/preview|\.thumbnails",
        r"@(tmp|transcode|synoresource|synologydrive|cloudstation)",
    ),
    "It is hidden.": (r"\.[^/]*",),
}
_PATTERNS = {why: re.compile(rf"(?i)(?<![^/])({'|'.join(ends)})\Z") for why, ends in _FOLDERS.items()}


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or the bookkeeping of an operating system."""
    return name.startswith((".", "~$")) or name.lower() in _BOOKKEEPING or name.endswith(":Zone.Identifier")


def litter_reason(folder: str) -> str:
    """Why the folder at the end of this path is left out. Blank if it is not, or if nobody need be told."""
    if folder.rpartition("/")[2].lower() in _BOOKKEEPING:
        return ""
    return next((why for why, pattern in _PATTERNS.items() if pattern.search(folder)), "")


def folders_of(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


class Sieve:
    """Finds the folders to leave out among the paths of an upload or an archive."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._marked: dict[str, str] = {}
        tops = set()
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name in MARKERS:
                self._marked[folder] = MARKERS[name]
            if not is_litter(top := path.partition("/")[0]):
                tops.add(top)
        if len(tops) == 1:  # the folder that the sender chose
            self._marked.pop(tops.pop(), None)

    def keeps(self, path: str) -> bool:
        return bool(path) and not (any(map(is_litter, path.split("/"))) or self.left_out(path))

    def left_out(self, path: str) -> tuple[str, str] | None:
        """The outermost such folder that holds `path`, with a final slash, and the reason."""
        for folder in folders_of(path):
            if why := litter_reason(folder) or self._marked.get(folder):
                return f"{folder}/", why
            if is_litter(folder.rpartition("/")[2]):
                break
        return None
