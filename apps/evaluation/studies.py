"""The two user studies of van de Weijer, Khan and Masana, section 5, for real people to take."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from apps.evaluation.models import Study, Trial
from apps.indexing.generations import Generation
from apps.library.models import Image
from apps.search.finding import Search, find, images_in_order
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method, Round

PAGE = 15
EACH = 2  # results from each description, in the preference study
FEWEST_IMAGES = 10
DESCRIPTIONS = {"Visual": 0.0, "Semantic": 1.0, "Visual + semantic": 0.5}  # and the λ of each
VISUAL = "Visual"
SYSTEMS = {VISUAL: Method.CLASSIC, "Visual + semantic": Method.CLASSIC, "Adaptive": Method.ADAPTIVE}


@dataclass(frozen=True)
class Tally:
    system: str
    wins: int
    trials: int


def current_trial(study: Study, generation: Generation, participant: str) -> Trial:
    """The participant's unfinished trial, or a new one. Reloading never deals another."""
    own = study.trials.filter(participant=participant)
    if (trial := own.filter(finished=False).first()) and trial.target in generation.index:
        return trial
    if len(generation) < FEWEST_IMAGES:
        raise UserError(f"A study needs a collection of at least {FEWEST_IMAGES} pictures.")
    own.filter(finished=False).delete()
    trial = Trial(study=study, participant=participant, target=int(random.choice(generation.index.ids)))
    if study.kind == Study.Kind.PREFERENCE:
        offered = _offer(study, generation, trial.target)
        trial.page, trial.sources = list(offered), list(offered.values())
    else:
        # Each participant meets the systems in turn, starting from one of their own.
        trial.system = list(SYSTEMS)[(int(participant, 16) + own.count()) % len(SYSTEMS)]
        rows = random.sample(range(len(generation)), min(PAGE, len(generation)))
        trial.page = generation.index.ids[rows].tolist()
    trial.save()
    return trial


def allowed_rounds(trial: Trial) -> int:
    """The paper gives the visual system twice as many, since it has neither words nor a slider."""
    return trial.study.rounds * (2 if trial.system == VISUAL else 1)


def choose(trial: Trial, pk: int) -> None:
    """Pick the most similar of the six, or point at the target."""
    if pk not in trial.page:
        return
    if trial.study.kind == Study.Kind.PREFERENCE:
        trial.system = trial.sources[trial.page.index(pk)]
    elif pk != trial.target:
        raise UserError("That is not the picture. Keep looking.")
    trial.won = trial.finished = True
    trial.save()


def next_round(trial: Trial, generation: Generation, liked: list[int], text: str, weight: float) -> None:
    if len(trial.rounds) + 1 >= allowed_rounds(trial):
        trial.finished = True
    else:
        trial.text, trial.weight = ("", 0) if trial.system == VISUAL else (text, weight)
        # A target that was shown and overlooked may come again, or the trial could not be won.
        shown, liked = (
            [pk for pk in ids if pk != trial.target and pk in trial.page] for ids in (trial.page, liked)
        )
        trial.rounds = [*trial.rounds, [shown, liked]]
        rounds = [Round(seen, dict.fromkeys(picks, Mark.LIKE)) for seen, picks in trial.rounds]
        search = Search(
            trial.text, rounds=rounds, weight=trial.weight, method=SYSTEMS[trial.system], limit=PAGE
        )
        trial.page = find(trial.study.collection, generation, search).ranking.ids.tolist()
    trial.save()


def tallies(study: Study) -> list[Tally]:
    """Table 2 or Table 3."""
    finished = list(study.trials.filter(finished=True).values_list("system", "won"))
    if study.kind == Study.Kind.PREFERENCE:
        return [Tally(name, finished.count((name, True)), len(finished)) for name in DESCRIPTIONS]
    return [
        Tally(name, finished.count((name, True)), sum(system == name for system, _ in finished))
        for name in SYSTEMS
    ]


def as_rows(study: Study) -> Iterator[list[object]]:
    finding = study.kind == Study.Kind.FINDING
    columns = ["system", "found", "rounds", "words"] if finding else ["preferred"]
    yield ["participant", "began", "target", *columns]
    targets = study.collection.images.filter(pk__in=study.trials.values("target"))
    paths = dict(targets.values_list("pk", "path"))
    for trial in study.trials.filter(finished=True).order_by("pk"):
        outcome = [trial.won, len(trial.rounds) + 1, trial.text] if finding else []
        yield [trial.participant, trial.began.isoformat(), paths.get(trial.target), trial.system, *outcome]


def pictures(trial: Trial) -> tuple[list[Image], list[Image]]:
    """The target, and the page."""
    collection = trial.study.collection
    return images_in_order(collection, [trial.target]), images_in_order(collection, trial.page)


def _offer(study: Study, generation: Generation, target: int) -> dict[int, str]:
    """Six different pictures, shuffled, each with the description that retrieved it.

    The descriptions take turns in a random order, so none always gets a picture that several would choose.
    """
    offered: dict[int, str] = {}
    for name in random.sample(list(DESCRIPTIONS), len(DESCRIPTIONS)) * EACH:
        rounds = [Round(list(offered), {target: Mark.LIKE})]
        search = Search(rounds=rounds, weight=DESCRIPTIONS[name], method=Method.CLASSIC, limit=1)
        offered[int(find(study.collection, generation, search).ranking.ids[0])] = name
    return dict(random.sample(list(offered.items()), len(offered)))
