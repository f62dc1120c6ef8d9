"""Training a collection's Portmanteau labeller. The model in use stays so until its successor is whole."""

import shutil
from dataclasses import dataclass

from apps.indexing.derive.checkpoints import flattened, shelf_folder, shelve, unshelve
from apps.indexing.derive.portmanteau.cluster_sheets import draw_sheets, sheets_folder
from apps.indexing.extract.visual_words import Lexicon, StoredWords, forget_words, newest_lexicon
from apps.indexing.labellers import portmanteau_in
from apps.indexing.members import Members, members_of
from apps.library.models import Collection
from lookalike.progress import OnProgress
from lookalike.visual_words.portmanteau import ALPHAS, PortmanteauLabeller, fit_portmanteau, validate_alpha


@dataclass(frozen=True)
class Trained:
    lexicon: Lexicon
    labeller: PortmanteauLabeller
    concepts: list[str]
    lesson: str  # the fingerprint of what it was trained on


@dataclass(frozen=True)
class Lesson:
    """The labelled images, as words."""

    collection: Collection
    lexicon: Lexicon
    members: Members

    @property
    def fingerprint(self) -> str:
        return self.members.lesson

    @property
    def words(self) -> StoredWords:
        return StoredWords(self.lexicon.kind, [self.members.digests[row] for row in self.members.examples])

    def validate(self, alpha: float, progress: OnProgress) -> None:
        sizes = self.lexicon.vocabularies.sizes
        scores = validate_alpha(self.words, self.members.truth, sizes, alpha, progress=progress)
        shelve(self.collection, self._trial(alpha), {}, {"scores": scores})

    def untried_alphas(self) -> list[float]:
        folder = shelf_folder(self.collection)
        return [alpha for alpha in ALPHAS if not (folder / f"{self._trial(alpha)}.npz").exists()]

    def fit(self, progress: OnProgress) -> None:
        for alpha in self.untried_alphas():  # the labels have changed since the trials were shared out
            self.validate(alpha, progress)
        stored = {alpha: unshelve(self.collection, self._trial(alpha)) for alpha in ALPHAS}
        trials = {alpha: trial.arrays["scores"] for alpha, trial in stored.items() if trial}
        sizes = self.lexicon.vocabularies.sizes
        labeller = fit_portmanteau(self.words, self.members.truth, sizes, trials, progress=progress)
        draw_sheets(self.collection, self.fingerprint, self.lexicon, labeller, self.members)
        facts = {"concepts": self.members.concepts, "lesson": self.fingerprint}
        self.lexicon.shelve(self.collection, "portmanteau", facts, flattened("portmanteau", labeller))

        forget_words(self.collection, keep=self.lexicon.name)
        for trial in shelf_folder(self.collection).glob("trial-*"):
            trial.unlink()
        sheets = sheets_folder(self.collection, self.fingerprint)
        for older in set(sheets.parent.iterdir()) - {sheets}:
            shutil.rmtree(older)

    def _trial(self, alpha: float) -> str:
        return f"trial-{self.lexicon.name}-{self.fingerprint[:16]}-{alpha}"


def lesson_for(collection: Collection) -> Lesson:
    lexicon = newest_lexicon(collection)
    return Lesson(collection, lexicon, members_of(collection, [lexicon.kind]))


def trained_portmanteau(collection: Collection) -> Trained | None:
    if (stored := unshelve(collection, "portmanteau")) is None:
        return None
    labeller = portmanteau_in(stored.arrays)
    return Trained(Lexicon.of(stored), labeller, stored.facts["concepts"], stored.facts["lesson"])


def forget_training(collection: Collection) -> None:
    shutil.rmtree(shelf_folder(collection) / "clusters", ignore_errors=True)
    for name in ("portmanteau", "lexicon"):
        (shelf_folder(collection) / f"{name}.npz").unlink(missing_ok=True)
