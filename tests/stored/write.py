"""Store a small site in the present format, for later versions to open: `python -m tests.stored.write`."""

import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.installation import Installation
from lookalike.sample import write_sample
from tests.tiny_model import write_tiny_model

# Run by `lookalike shell`.
KEEP_THINGS = """
from apps.library.metadata.precedence import edit
from apps.search.keeping.shortlists import add_images
collection, user = Collection.objects.get(), User.objects.create_user("member")
collection.members.add(user)
first, second = collection.images.order_by("path")[:2]
edit(first, first.labels, "Im Süden")
add_images(collection.shortlists.create(owner=user, name="Best"), [second.pk, first.pk])
collection.saved_searches.create(owner=user, name="Tents", query_string="?q=tent&round=1l.2")
collection.taught.create(name="pair", positives=[first.pk, second.pk], negatives=[])
"""
KEPT = ("format-version", "identity", "lookalike.sqlite3", "originals")


def write(folder: Path) -> Path:
    write_sample(folder / "scenes", per_label=1)
    (folder / "model").mkdir()
    model = {
        "LOOKALIKE_MODEL": str(write_tiny_model(folder / "model")),
        "LOOKALIKE_CACHE": str(folder / "cache"),
    }
    lookalike = Installation(folder / "data", model)
    add = "add", shutil.make_archive(str(folder / "scenes"), "zip", folder / "scenes"), "--name", "Stored"
    for command in (add, ("shell", "-c", KEEP_THINGS), add):
        lookalike.run(*command)
    number = (lookalike.data / "format-version").read_text().strip()
    with tarfile.open(file := Path(__file__).with_name(f"format-{number}.tar.gz"), "x:gz") as archive:
        for name in KEPT:
            archive.add(lookalike.data / name, name, filter=_without_owner)
    return file


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(write(Path(scratch)))
