"""Whether the search box understands sentences, and what that costs plain descriptions.

    LOOKALIKE_DATASETS=FOLDER python -m benchmarks.sentences [--set first] [--keep FOLDER] [--json FILE]

The library is real photos with invented metadata, and the sentences were written by a language model.
A sentence with t true pictures passes if 90% of them are among its first t results. The ceiling applies the
true conditions by hand, negated subjects too, to the ranking for the bare content words. For the floor,
give --checkout a version that does not read sentences, and --keep a folder of its own.

COCO's `test` captions are then asked of its 1,000 photos, once with invented places, dates and cameras and
once without, and of the model alone.
"""

import argparse
import json
import random
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import installation
from benchmarks import planted_shoots as life
from benchmarks.datasets import datasets_folder
from benchmarks.feedback import encoder
from benchmarks.installation import Installation, Site
from benchmarks.planted_files import camera_properties, plant_library, put, xmp_packet
from benchmarks.planted_shoots import Photo, Shoot
from benchmarks.planted_subjects import rows_by_path
from benchmarks.sentences_asked import ASKED, sentence_sets
from benchmarks.sentences_truth import Sentence
from benchmarks.slider import Coco
from lookalike.imaging import decode

Answer = dict[str, Any]
Ask = Callable[[str, str, int], Answer]  # by collection, text and limit

DEEPEST = 1000
LISTED_LOSSES = 15
CAMERAS = (life.CANON, life.NIKON, life.X100V, life.XT3, life.IPHONE, life.PIXEL, life.SONY)
# For the ceiling, as these words alone also name a person or a place.
PLAINER = {"iris": "irises", "daisy": "daisies", "turkey": "roast poultry"}


def ask_site(site: Site, token: str, collection: str, text: str, limit: int) -> Answer:
    """As the owner, because a visitor is shown no places. A refusal is an answer with no results."""
    request = urllib.request.Request(
        f"{site.url}/api/v1/collections/{collection}/search",
        json.dumps({"text": text, "limit": limit, "explain": collection == "library"}).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {token}"},
    )
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        return {"results": [], "refused": f"{error.code} {error.read().decode()[:300]}"}


def paths(answer: Answer) -> list[str]:
    return [result["path"] for result in answer["results"]]


def reading_of(answer: Answer) -> Answer:
    """Whatever the answer says of how it took the words."""
    return {key: value for key, value in answer.items() if value and key not in ("results", "narrowing")}


def by_hand(sentence: Sentence, photos: list[Photo], ranking: Callable[[str], list[str]]) -> set[str]:
    """Each reading's best pictures among those that meet its conditions, as many as are true of it."""
    found: set[str] = set()
    for reading in sentence.readings:
        allowed = {photo.path for photo in photos if reading.where.holds(photo)}
        ranked = ranking(PLAINER.get(reading.content, reading.content)) if reading.content else list(allowed)
        found.update([path for path in ranked if path in allowed][: sum(map(reading.holds, photos))])
    return found


def judge_sentences(ask: Ask, photos: list[Photo], sentences: list[Sentence]) -> list[dict[str, Any]]:
    ranking = cache(lambda words: paths(ask("library", words, DEEPEST)))
    described = {
        photo.path: f"{photo.frames.subject}, {photo.shoot.town or 'no place'}, {photo.shoot.day}"
        for photo in photos
    }
    verdicts = []
    for sentence in sentences:
        truth = sentence.truth(photos)
        if len(truth) < 2:
            raise RuntimeError(f"“{sentence.text}” has fewer than two true pictures.")
        first = paths(answer := ask("library", sentence.text, len(truth)))
        found, possible = len(truth.intersection(first)), len(truth & by_hand(sentence, photos, ranking))
        verdicts.append(
            {
                "text": sentence.text,
                "kind": sentence.kind,
                "true": len(truth),
                "found": found,
                "passed": 10 * found >= 9 * len(truth),
                "ceiling": 10 * possible >= 9 * len(truth),
                "reading": reading_of(answer),
                "missed": sorted({described[path] for path in truth.difference(first)}),
                "instead": sorted({described[path] for path in set(first) - truth}),
            }
        )
    return verdicts


def report_sentences(name: str, verdicts: list[dict[str, Any]], *, brief: bool) -> None:
    print(f"\n{f'The {name} set':32}{'passed':>16}{'ceiling':>16}")
    for kind in (*ASKED, "all"):
        own = [each for each in verdicts if kind in (each["kind"], "all")]
        counts = (sum(each[key] for each in own) for key in ("passed", "ceiling"))
        print(f"{kind:32}" + "".join(f"{f'{n}/{len(own)}':>8}{n / len(own):8.1%}" for n in counts))
    for each in verdicts:
        if not (each["passed"] or brief):
            note = "" if each["ceiling"] else ", and fails by hand too"
            print(f"“{each['text']}”: {each['found']} of {each['true']}{note}")
            print(f"    read as {json.dumps(each['reading'], ensure_ascii=False)}")
            print(f"    missed {'; '.join(each['missed'][:5])}\n    instead {'; '.join(each['instead'][:5])}")


def plant_coco(coco: Coco, folder: Path) -> dict[str, Shoot]:
    """The same files twice, so that they are embedded once. Only one copy has sidecars."""
    dice, shoots = random.Random(0), {}
    for row in coco.rows:
        day = date(2010, 1, 1) + timedelta(dice.randrange(15 * 365))
        name = Path(row["path"]).name
        shoots[name] = Shoot(day, dice.choice(list(life.TOWNS)), dice.choice(CAMERAS), ())
        for collection in ("bare", "planted"):
            put(folder / collection / name, (datasets_folder() / "coco" / row["path"]).read_bytes())
        put((folder / "planted" / name).with_suffix(".xmp"), xmp_packet(camera_properties(shoots[name])))
    return shoots


def judge_captions(ask: Ask, coco: Coco, shoots: dict[str, Shoot]) -> dict[str, Any]:
    names, captions = sorted(shoots), []
    pictures = (decode(datasets_folder() / "coco" / "images" / name).pixels for name in names)
    vectors = coco.kept("embeddings-by-name", lambda: np.stack([*map(encoder().embed_image, pictures)]))
    for path, rows in rows_by_path(datasets_folder() / "coco" / "captions.csv").items():
        name = Path(path).name
        for text in (row["caption"].strip() for row in rows if row["split"] == "test"):
            scores = vectors @ encoder().embed_texts([text])[0]
            caption: dict[str, Any] = {
                "text": text,
                "model": int(np.sum(scores >= scores[names.index(name)])),
            }
            for collection in ("bare", "planted"):
                # Beyond the tenth, a rank only orders the losses.
                ranked = paths(ask(collection, text, 30))
                caption[collection] = ranked.index(name) + 1 if name in ranked else DEEPEST
            captions.append(caption)
    # If the sidecars were not read, the two collections would agree for no good reason.
    in_norway = {name for name, shoot in shoots.items() if shoot.town == "Oslo"}
    control = len(in_norway.intersection(paths(ask("planted", "Norway", len(in_norway))))) / len(in_norway)
    recall = {key: np.mean([each[key] <= 10 for each in captions]) for key in ("model", "bare", "planted")}
    losses = [each for each in captions if min(each["model"], each["bare"]) <= 10 < each["planted"]]
    losses.sort(key=lambda each: (-each["planted"], each["model"]))
    return {"count": len(captions), "recall": recall, "places_found": control, "losses": losses}


def report_captions(verdict: dict[str, Any]) -> None:
    recall = verdict["recall"]
    print(f"\nRecall@10 of {verdict['count']:,} captions")
    print(f"The model alone {recall['model']:.1%}, no metadata {recall['bare']:.1%}")
    print(f"With places, dates and cameras {recall['planted']:.1%}")
    print(f"A country's name finds {verdict['places_found']:.0%} of the photos planted there.")
    print(
        f"{len(verdict['losses'])} fell out of the first ten. Ranks by the model, without and with metadata:"
    )
    for each in verdict["losses"][:LISTED_LOSSES]:
        ranks = (each[key] if each[key] != DEEPEST else ">30" for key in recall)
        print("".join(f"{rank:>5}" for rank in ranks), each["text"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=("first", "reserve", "third", "all"), default="first")
    parser.add_argument("--only", choices=("sentences", "captions"))
    parser.add_argument("--brief", action="store_true", help="print no sentence of the sets")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every verdict here")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps the indexes for the next run")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keeps the model's own COCO embeddings")
    parser.add_argument("--checkout", type=Path, metavar="FOLDER", help="another version of Lookalike to ask")
    options, start = parser.parse_args(), time.perf_counter()
    environment, verdicts = {"LOOKALIKE_CLOSER_LOOK": "0"}, dict[str, Any]()
    if options.checkout:
        environment["PYTHONPATH"] = str(options.checkout.resolve())
        installation.PROGRAM[-1] = str(options.checkout.resolve() / "manage.py")
    with tempfile.TemporaryDirectory() as scratch:
        folder, coco = (options.keep or Path(scratch)).resolve(), Coco(options.cache)
        lookalike = Installation(folder / "data", environment)
        photos = plant_library(datasets_folder(), folder / "library") if options.only != "captions" else []
        shoots = plant_coco(coco, folder) if options.only != "sentences" else {}
        for name, pictures in (("library", photos), ("bare", shoots), ("planted", shoots)):
            if pictures:
                lookalike.run("add", folder / name, "--name", name)
        print(f"Indexed in {time.perf_counter() - start:.0f} s")
        with lookalike.serve() as site:
            ask = partial(ask_site, site, lookalike.run("token").strip())
            for name, sentences in sentence_sets().items():
                if photos and options.set in (name, "all"):
                    verdicts[name] = judge_sentences(ask, photos, sentences)
                    report_sentences(name, verdicts[name], brief=options.brief)
            if shoots:
                verdicts["captions"] = judge_captions(ask, coco, shoots)
                report_captions(verdicts["captions"])
    if options.json:
        options.json.write_text(json.dumps(verdicts, indent=1, ensure_ascii=False), encoding="utf-8")
    print(f"\nFinished in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
