"""Training a collection's Portmanteau labeller. The model in use stays so until its successor is whole."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.indexing.derive.checkpoints import checkpoint_folder, load_checkpoint, save_checkpoint
from apps.indexing.derive.labellers import PortmanteauLayer
from apps.indexing.derive.portmanteau.cluster_sheets import draw_sheets, sheets_folder
from apps.indexing.derive.samples import Sample
from apps.indexing.extract.visual_words import Lexicon, forget_words, learn_lexicon, words_of
from apps.library.models import Collection
from lookalike.arrays import Floats
from lookalike.errors import UserError
from lookalike.progress import OnProgress
from lookalike.visual_words.portmanteau import ALPHAS, fit_portmanteau, validate_alpha
from lookalike.visual_words.vocabularies import Words

MOST_HELD = 1000  # examples whose words stay in memory. Beyond that, each use of one is a query


@dataclass(frozen=True, eq=False)
class Trial:
    scores: Floats


class Lesson:
    """A sample's examples, as words."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.collection, self.lexicon = (
            sample,
            sample.collection,
            newest_lexicon(sample.collection),
        )

    @cached_property
    def words(self) -> Sequence[Words]:
        stored = words_of(self.sample.examples["ids"], self.sample.examples.digests, self.lexicon)
        return list(stored) if len(stored) <= MOST_HELD else stored

    def trial(self, alpha: float, progress: OnProgress) -> Floats:
        """The cross-validated scores at `alpha`, which are kept until the labeller is fitted."""
        name = f"trial-{self.lexicon.kind.name}-{self.sample.lesson[:16]}-{alpha}"
        if (trial := load_checkpoint(self.collection, name, Trial)) is None:
            sizes = self.lexicon.vocabularies.sizes
            trial = Trial(validate_alpha(self.words, self.sample.truth, sizes, alpha, progress=progress))
            save_checkpoint(self.collection, name, trial)
        return trial.scores

    def fit(self, progress: OnProgress) -> None:
        sample, trials = self.sample, {alpha: self.trial(alpha, progress) for alpha in ALPHAS}
        sizes = self.lexicon.vocabularies.sizes
        labeller = fit_portmanteau(self.words, sample.truth, sizes, trials, progress=progress)
        draw_sheets(sample, self.lexicon, labeller)
        trained = PortmanteauLayer(
            **vars(self.lexicon), concepts=sample.labels.names, lesson=sample.lesson, portmanteau=labeller
        )
        save_checkpoint(self.collection, "portmanteau", trained)
        for trial in checkpoint_folder(self.collection).glob("trial-*"):
            trial.unlink()
        sheets = sheets_folder(self.collection, sample.lesson)
        for older in set(sheets.parent.glob("*")) - {sheets}:
            shutil.rmtree(older)


def ensure_lexicon(collection: Collection, progress: OnProgress) -> Lexicon:
    known = load_checkpoint(collection, "lexicon", Lexicon)
    if (lexicon := learn_lexicon(collection, known, progress)) is not known:
        save_checkpoint(collection, "lexicon", lexicon)
    return lexicon


def newest_lexicon(collection: Collection) -> Lexicon:
    if (lexicon := load_checkpoint(collection, "lexicon", Lexicon)) is None:
        raise UserError("The visual vocabularies have been deleted. Rescan the collection.")
    return lexicon


def trained_portmanteau(collection: Collection) -> PortmanteauLayer | None:
    return load_checkpoint(collection, "portmanteau", PortmanteauLayer)


def forget_training(collection: Collection) -> None:
    if (checkpoint_folder(collection) / "lexicon.npz").exists():
        forget_words(collection)
    shutil.rmtree(checkpoint_folder(collection) / "clusters", ignore_errors=True)
    for name in ("portmanteau", "lexicon"):
        (checkpoint_folder(collection) / f"{name}.npz").unlink(missing_ok=True)
