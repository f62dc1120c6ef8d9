"""Whether strong matches are evidence, and exclusions exclude, through the served API.

    python -m benchmarks.strong_matches [--data FOLDER]

Lookalike gets the `test` half of COCO and the `test` rows of Pascal Sentences, with no label or caption.
No identifier, surname or absent thing listed below was used to set a constant.
"""

import argparse
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.coco import Coco, read_coco
from benchmarks.datasets import datasets_folder, metadata_rows
from benchmarks.installation import Installation, Site
from lookalike.evaluation.metrics import mean_average_precision

IDENTIFIERS = [
    *(f"2009_00{number}" for number in range(1234, 1242)),
    *(f"IMG_{number:04}" for number in range(42, 9000, 1100)),
    *(f"DSC0{number}.JPG" for number in range(1273, 1279)),
    *(f"19{year}.45.a" for year in range(23, 29)),
    *("inv-2041", "P1050871", "scan_17.tif", "00731", "MS.12.b"),
]
SURNAMES = (
    "Abernathy, Bergström, Castellanos, Delacroix, Eriksen, Fitzgerald, Gallagher, Hoffmann, Iwasaki, "
    "Jankowski, Kaplan, Lindqvist, Mbeki, Nakamura, Oliveira, Papadopoulos, Quinn, Ramirez, Sharma, "
    "Thornton, Underwood, Vasquez, Whitaker, Xu, Yilmaz, Zimmermann, Miller, Jones, Davis, Clark, Meier, "
    "Romano, Duarte"
)
ABSENT = (
    "walrus, peacock, scorpion, koala, ostrich, beaver, starfish, chameleon, moose, bat cave, waterfall, "
    "aurora, iceberg, oil rig, space station, water mill, combine harvester, tuba, bagpipes, "
    "telescope, abacus, anvil, spinning wheel, suit of armour, totem pole, sphinx, mosque, sunflower, "
    "artichoke, coconut, fossil, postage stamp, x-ray"
)
PEOPLE = re.compile(
    r"(?i)\b(person|people|m[ae]n|wom[ae]n|girls?|boys?|child|children|lady|rider|jockey)s?\b"
)


def results(site: Site, name: str, text: str) -> dict[str, bool]:
    """Each result's file name, best first, and whether it is strong."""
    found = site.search(name, {"text": text, "limit": 1000, "explain": True})["results"]
    return {each["path"]: each["strong"] for each in found}


def on_coco(site: Site, coco: Coco) -> None:
    names = [file.name for file in coco.files]
    answers = [results(site, "coco", text) for text in coco.classes]
    strong = np.array([[answer[name] for name in names] for answer in answers])
    for title, with_person in (("without", False), ("with", True)):
        precision, recall = coco.precision_and_recall(strong, with_person=with_person)
        print(f"Class names, {title} person: precision {precision:.3f}, large things found {recall:.3f}")
    places = np.array([[*map(list(answer).index, names)] for answer in answers])
    print(f"Class names, mAP: {mean_average_precision(-places.astype(float), coco.sizes > 0):.3f}")


def on_nonsense(site: Site, name: str) -> None:
    words = [*IDENTIFIERS, *SURNAMES.split(", "), *ABSENT.split(", ")]
    bodies = ({"text": word, "limit": 1, "explain": True} for word in words)
    matched = [body["text"] for body in bodies if site.search(name, body)["strong_total"]]
    print(
        f"Of {len(words)} identifiers, surnames and absent things, {name} matches {len(matched)}:", *matched
    )


def on_pascal(site: Site, rows: list[dict[str, str]]) -> None:
    def left(text: str, title: str, chosen: Iterable[dict[str, str]]) -> None:
        found, names = results(site, "pascal", text), [Path(row["path"]).name for row in chosen]
        print(f"{text} lists {sum(name in found for name in names)} of {len(names)} {title}")

    for label in ("dog", "cat", "sheep"):
        plain = (row for row in rows if label == "dog" or not re.search(r"(?i)\bdogs?\b", row["caption"]))
        left("animal -dog", label, (row for row in plain if row["label"] == label))
    horses = [row for row in rows if row["label"] == "horse"]
    left("horse -person", "horses with people", (row for row in horses if PEOPLE.search(row["caption"])))
    left("horse -person", "others", (row for row in horses if not PEOPLE.search(row["caption"])))
    for text in ("teddy", "tram", "goat", "gun", "blurry photos"):
        print(f"{text}: {sum(results(site, 'pascal', text).values())} strong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder that keeps the indexes for the next run")
    kept = parser.parse_args().data
    coco, pascal = read_coco(datasets_folder() / "coco", "test"), datasets_folder() / "pascal_sentences"
    rows = [row for row in metadata_rows(pascal) if row["split"] == "test"]
    with tempfile.TemporaryDirectory() as scratch:
        lookalike = Installation((folder := kept or Path(scratch)) / "data")
        for name, files in (("coco", coco.files), ("pascal", [pascal / row["path"] for row in rows])):
            (folder / name).mkdir(parents=True, exist_ok=True)
            for file in files:
                shutil.copy2(file, folder / name)
            lookalike.run("add", folder / name, "--name", name, "--public")
        with lookalike.serve() as site:
            on_coco(site, coco)
            on_nonsense(site, "coco")
            on_nonsense(site, "pascal")
            on_pascal(site, rows)


if __name__ == "__main__":
    main()
