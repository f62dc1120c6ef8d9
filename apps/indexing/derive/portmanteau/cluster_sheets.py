"""Sample patches of each Portmanteau cluster, as in Fig. 4 of van de Weijer, Khan and Masana."""

from pathlib import Path

from apps.indexing.derive.checkpoints import checkpoint_folder
from apps.indexing.derive.samples import Sample
from apps.indexing.extract.visual_words import Lexicon, StoredWords
from apps.library.files.renditions import pixels_of
from apps.library.files.writing import write_whole
from apps.library.models import Collection
from lookalike import imaging
from lookalike.visual_words.contact_sheets import patch_sheets
from lookalike.visual_words.portmanteau import PortmanteauLabeller

SAMPLED_IMAGES = 500


def sheets_folder(collection: Collection, lesson: str) -> Path:
    return checkpoint_folder(collection) / "clusters" / lesson[:16]


def draw_sheets(sample: Sample, lexicon: Lexicon, labeller: PortmanteauLabeller) -> None:
    collection, lesson = sample.collection, sample.lesson
    pairs = sorted(zip(sample.examples.digests, sample.examples["ids"].tolist(), strict=True))[
        :SAMPLED_IMAGES
    ]
    images = collection.images.readable().in_bulk([pk for _, pk in pairs])
    shown = [images[pk] for digest, pk in pairs if pk in images and images[pk].digest == digest]
    words, pictures = StoredWords(lexicon.kind, [image.digest for image in shown]), map(pixels_of, shown)
    for cluster, sheet in patch_sheets([labeller.clusters_of(each) for each in words], pictures).items():
        picture = imaging.Picture(sheet, None, sheet.shape[1], sheet.shape[0])
        write_whole(sheets_folder(collection, lesson) / f"{cluster}.jpg", imaging.preview(picture))
