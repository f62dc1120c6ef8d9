"""The two user studies of van de Weijer, Khan and Masana, section 5, for real people to take."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from apps.evaluation.models import Study, Trial
from apps.indexing.generations import Generation
from apps.library.models import Image
from apps.search.browsing import duplicate_groups
from apps.search.query.finding import Search, find, images_in_order
from lookalike.errors import UserError
from lookalike.ranking.query import Mark, Method, Round

PAGE = 15
EACH = 2  # results from each description, in the preference study
FEWEST_IMAGES = 10
MOST_WRONG_GUESSES = 2  # or pointing at every picture would be a way to win
DESCRIPTIONS = {"Visual": 0.0, "Semantic": 1.0, "Visual + semantic": 0.5}  # and the λ of each
VISUAL = "Visual"
SYSTEMS = {VISUAL: Method.CLASSIC, "Visual + semantic": Method.CLASSIC, "Adaptive": Method.ADAPTIVE}


@dataclass(frozen=True)
class Tally:
    system: str
    wins: int
    trials: int
    wrong_guesses: int = 0


def current_trial(study: Study, generation: Generation, participant: str) -> Trial:
    """The participant's unfinished trial, or a new one. Reloading never deals another."""
    own = study.trials.filter(participant=participant)
    trial = own.filter(finished=False).first()
    if trial and trial.target in generation.index and images_in_order(study.collection, [trial.target]):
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


def keep_entries(trial: Trial, picks: list[int], text: str, weight: float | None) -> None:
    """Note what the participant has put into this round, so that no mistake costs it."""
    trial.picks = [pk for pk in trial.page if pk in picks]
    trial.text = text
    trial.weight = trial.weight if weight is None else weight
    if trial.system == VISUAL:
        trial.text, trial.weight = "", 0
    trial.save(update_fields=["picks", "text", "weight"])


def choose(trial: Trial, generation: Generation, pk: int) -> None:
    """Pick the most similar of the six, or point at the target or a copy of it."""
    if pk not in trial.page:
        return
    if trial.study.kind == Study.Kind.PREFERENCE:
        trial.system = trial.sources[trial.page.index(pk)]
    elif pk not in _copies(trial.study, generation, trial.target):
        trial.wrong_guesses = sorted({*trial.wrong_guesses, pk})
        trial.save(update_fields=["wrong_guesses"])
        return
    trial.won, trial.finished = not has_guessed_too_often(trial), True
    trial.save()


def has_guessed_too_often(trial: Trial) -> bool:
    return len(trial.wrong_guesses) > MOST_WRONG_GUESSES


def next_round(trial: Trial, generation: Generation) -> None:
    if len(trial.rounds) + 1 >= allowed_rounds(trial):
        trial.finished = True
    else:
        # A target that was shown and overlooked may come again, or the trial could not be won.
        targets = _copies(trial.study, generation, trial.target)
        played = [
            *trial.rounds,
            [[pk for pk in ids if pk not in targets] for ids in (trial.page, trial.picks)],
        ]
        rounds = [Round(seen, dict.fromkeys(picks, Mark.LIKE)) for seen, picks in played]
        search = Search(
            trial.text, rounds=rounds, weight=trial.weight, method=SYSTEMS[trial.system], limit=PAGE
        )
        trial.page = find(trial.study.collection, generation, search).ranking.ids.tolist()
        trial.rounds, trial.picks = played, []
    trial.save()


def tallies(study: Study) -> list[Tally]:
    """Table 2 or Table 3."""
    finished = list(study.trials.filter(finished=True).only("study", "system", "won", "wrong_guesses"))
    if study.kind == Study.Kind.PREFERENCE:
        return [
            Tally(name, sum(trial.system == name for trial in finished), len(finished))
            for name in DESCRIPTIONS
        ]
    by_system = {name: [trial for trial in finished if trial.system == name] for name in SYSTEMS}
    return [
        Tally(name, sum(each.won for each in own), len(own), sum(len(each.wrong_guesses) for each in own))
        for name, own in by_system.items()
    ]


def as_rows(study: Study) -> Iterator[list[object]]:
    finding = study.kind == Study.Kind.FINDING
    columns = ["system", "found", "rounds", "words", "wrong_guesses"] if finding else ["preferred"]
    yield ["participant", "began", "target", *columns]
    targets = study.collection.images.filter(pk__in=study.trials.values("target"))
    paths = dict(targets.values_list("pk", "path"))
    for trial in study.trials.filter(finished=True).order_by("pk"):
        outcome = [trial.won, len(trial.rounds) + 1, trial.text, len(trial.wrong_guesses)] if finding else []
        yield [trial.participant, trial.began.isoformat(), paths.get(trial.target), trial.system, *outcome]


def pictures(trial: Trial) -> tuple[list[Image], list[Image]]:
    """The target, and the page."""
    collection = trial.study.collection
    return images_in_order(collection, [trial.target]), images_in_order(collection, trial.page)


def _copies(study: Study, generation: Generation, pk: int) -> set[int]:
    """Image `pk`, its group of duplicates, and files with its bytes that have not been grouped yet."""
    group = next((group for group in duplicate_groups(generation) if pk in group), [pk])
    digests = study.collection.images.filter(pk=pk).exclude(digest="").values("digest")
    return {*group, *study.collection.images.filter(digest__in=digests).values_list("pk", flat=True)}


def _offer(study: Study, generation: Generation, target: int) -> dict[int, str]:
    """Six pictures, shuffled, each with the description that retrieved it.

    The descriptions take turns in a random order, so none always gets a picture that several would choose.
    None is a copy of another, nor of the target, which would win for whichever description came first.
    """
    offered: dict[int, str] = {}
    taken = _copies(study, generation, target)
    for name in random.sample(list(DESCRIPTIONS), len(DESCRIPTIONS)) * EACH:
        rounds = [Round(list(taken), {target: Mark.LIKE})]
        search = Search(rounds=rounds, weight=DESCRIPTIONS[name], method=Method.CLASSIC, limit=1)
        if not (best := find(study.collection, generation, search).ranking.ids.tolist()):
            raise UserError("This collection has too few different pictures for a study.")
        offered[best[0]] = name
        taken |= _copies(study, generation, best[0])
    return dict(random.sample(list(offered.items()), len(offered)))
