"""Sample patches of each Portmanteau cluster, as in Fig. 4 of van de Weijer, Khan and Masana."""

from pathlib import Path

from apps.indexing.derive.checkpoints import shelf_folder
from apps.indexing.extract.visual_words import Lexicon, StoredWords
from apps.indexing.members import Members
from apps.library.files.renditions import pixels_of
from apps.library.files.writing import write_whole
from apps.library.models import Collection
from lookalike import imaging
from lookalike.visual_words.contact_sheets import patch_sheets
from lookalike.visual_words.portmanteau import PortmanteauLabeller

SAMPLED_IMAGES = 500


def sheets_folder(collection: Collection, lesson: str) -> Path:
    return shelf_folder(collection) / "clusters" / lesson[:16]


def draw_sheets(
    collection: Collection, lesson: str, lexicon: Lexicon, labeller: PortmanteauLabeller, members: Members
) -> None:
    rows = sorted(members.examples, key=lambda row: members.digests[row])[:SAMPLED_IMAGES]
    images = collection.images.in_bulk(ids := members.ids[rows].tolist())
    words = StoredWords(lexicon.kind, [members.digests[row] for row in rows])
    pictures = (pixels_of(images[pk]) for pk in ids)
    for cluster, sheet in patch_sheets([labeller.clusters_of(each) for each in words], pictures).items():
        picture = imaging.Picture(sheet, None, sheet.shape[1], sheet.shape[0])
        write_whole(sheets_folder(collection, lesson) / f"{cluster}.jpg", imaging.preview(picture))
