"""What a scan has found so far. It lies in a temporary database, since every file may have changed."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from apps.library.batches import batches, by_pages
from apps.library.ingest.listing import Listing, Paths, Stamp, is_picture
from apps.library.ingest.stale_paths import Records, within
from apps.library.models import FOLDER, Collection, Sidecar

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    -- Pictures that are not on record as they are. `home` is the row that they turn out to belong to.
    CREATE TABLE files (
        path TEXT PRIMARY KEY, size, modified, touched, digest, home, is_edited
    ) WITHOUT ROWID;
    -- Rows whose files have changed or gone. They are loose until a file claims them.
    CREATE TABLE rows (
        pk INTEGER PRIMARY KEY, path TEXT, size, modified, touched, presence, digest, is_loose
    );
    CREATE INDEX row_paths ON rows (path);
    CREATE INDEX row_contents ON rows (size, digest) WHERE is_loose;
    CREATE TABLE others (path TEXT PRIMARY KEY, size, modified, touched) WITHOUT ROWID;
"""


class Survey:
    def __init__(self, collection: Collection, listing: Listing, *, is_whole: bool) -> None:
        self.collection, self.listing, self.is_whole = collection, listing, is_whole
        self.has_met_pictures = False
        # Unless it is of the whole folder: the paths and rows of the pictures that it has looked for.
        self.pictures: set[str] = set()
        self.ids: set[int] = set()
        self.copies: list[str] = []  # files whose rows have given way to older ones
        self._paths: set[str] = set()
        self.database = sqlite3.connect("")  # which spills into a file that nobody has to delete
        self.database.executescript(_SCHEMA)

    def look_at(self, paths: Paths) -> None:
        records = Records.of_pictures(self.collection, paths)
        self._paths.update(paths or ())
        for files in batches(self.listing.files(paths)):
            pictures = {path: stamp for path, stamp in files if is_picture(path)}
            self.has_met_pictures |= bool(pictures)
            self.pictures.update(() if self.is_whole else pictures)
            unknown = records.tick_off({path: hash(stamp) for path, stamp in pictures.items()})
            self._insert(
                "files (path, size, modified, touched)", ((path, pictures[path]) for path in unknown)
            )
            self._insert("others", (file for file in files if file[0] not in pictures))
        self.ids.update(() if self.is_whole else records.ids.tolist())
        columns = ("pk", "path", *Stamp._fields, "presence", "digest")
        for pks in records.unmet():
            rows = self.collection.images.filter(pk__in=pks).values_list(*columns)
            self.pictures.update(() if self.is_whole else (row[1] for row in rows))
            self.database.executemany(
                "INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, 1)",
                (row for row in rows if not self.listing.is_out_of_reach(row[1])),
            )

    def look_at_others(self, paths: Iterable[str]) -> None:
        self._paths.update(paths := list(set(paths) - self._paths))
        self._insert("others", (file for file in self.listing.files(paths) if not is_picture(file[0])))

    def stirred(self) -> Iterator[str]:
        """The paths at which pictures have come, changed or gone."""
        yield from (
            path for (path,) in self.database.execute("SELECT path FROM files UNION SELECT path FROM rows")
        )
        yield from self.copies

    def others(self) -> Iterator[str]:
        """The files that are no pictures."""
        return (path for (path,) in self.database.execute("SELECT path FROM others"))

    def others_gone(self) -> Iterator[str]:
        """Paths that may be on record as such files or as failures, and were not met."""
        notices = self.collection.notices.filter(origin=FOLDER)
        recorded = [within(self.collection, notices, None if self.is_whole else list(self._paths))]
        if self.is_whole:  # a picture that is back may have lost its sidecar meanwhile
            recorded.append(by_pages(Sidecar.objects.filter(image__collection=self.collection), "path"))
        named = (path for path in self._paths if not is_picture(path))
        self.database.execute("CREATE TABLE gone (path TEXT PRIMARY KEY) WITHOUT ROWID")
        self.database.executemany(
            "INSERT OR IGNORE INTO gone SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM others WHERE path = ?1)",
            zip(chain(named, (path for _, path in chain(*recorded)))),
        )
        for (path,) in self.database.execute("SELECT path FROM gone"):
            if not self.listing.is_out_of_reach(path):
                yield path

    def stamps_of(self, others: Sequence[str]) -> dict[str, Stamp | None]:
        select = f"SELECT * FROM others WHERE path IN ({', '.join('?' * len(others))})"
        return dict.fromkeys(others) | {
            path: Stamp(*stamp) for path, *stamp in self.database.execute(select, others)
        }

    def _insert(self, table: str, files: Iterable[tuple[str, Stamp]]) -> None:
        rows = ((path, *stamp) for path, stamp in files)
        self.database.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?, ?)", rows)
