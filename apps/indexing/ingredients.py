"""All that goes into a generation."""

from dataclasses import dataclass
from functools import cached_property

from apps.indexing.derive.duplicates.grouping import grounds
from apps.indexing.derive.portmanteau.training import Trained, trained_portmanteau
from apps.indexing.drafts import Draft
from apps.indexing.extract.describing import kinds_for
from apps.indexing.extract.encoders import encoder_for
from apps.indexing.extract.visual_words import StoredWords
from apps.indexing.generations import FORMAT, concept_key
from apps.indexing.labellers import Features
from apps.indexing.members import Members, members_of
from apps.indexing.models import TaughtConcept
from apps.library.models import Collection
from lookalike.encoder import Encoder
from lookalike.semantics.everyday import everyday_concepts

SPARSE = 0.05  # of the images
RECIPE = 2  # raised when the same ingredients would give other probabilities, so that none are kept


@dataclass(frozen=True)
class Ingredients:
    collection: Collection
    encoder: Encoder | None
    trained: Trained | None
    members: Members

    @cached_property
    def concepts(self) -> list[str]:
        if self.members.concepts or self.encoder is None:
            return self.members.concepts
        return self._everyday(self.members.classes[0])

    @cached_property
    def extras(self) -> list[str]:
        """The everyday concepts, where there are labels but too few to describe the collection."""
        members = self.members
        are_few = len(members.concepts) == 1 or 0 < len(members.labelled) < SPARSE * len(members.ids)
        return self._everyday([]) if self.encoder and are_few else []

    def _everyday(self, more: list[str]) -> list[str]:
        vocabulary = self.collection.vocabulary or everyday_concepts()
        names = {concept_key(name): name for name in (*vocabulary, *more)}
        taken = set(map(concept_key, (*self.members.concepts, *(each.name for each in self.taught))))
        return [name for key, name in names.items() if key not in taken]

    @cached_property
    def taught(self) -> list[TaughtConcept]:
        """Those that can be learned: there are vectors to learn from, and the name is not a label's."""
        if not (self.encoder or self.trained):
            return []
        labels = set(map(concept_key, self.members.concepts))
        return [
            each for each in self.collection.taught.order_by("pk") if concept_key(each.name) not in labels
        ]

    @property
    def basis(self) -> str:
        """Changes whenever the vectors that tell images' content do."""
        return self.encoder.identity if self.encoder else self.trained.lesson if self.trained else ""

    def features(self, draft: Draft, block: slice) -> Features:
        digests = self.members.digests[block]
        embeddings = draft.records["embeddings"][block] if self.encoder else None
        words = StoredWords(self.trained.lexicon.kind, digests) if self.trained else ()
        histograms = draft.records["histograms"][block] if "histograms" in draft.records else None
        return Features(len(digests), embeddings, words, histograms)

    def fingerprint(self, *more: object) -> str:
        model = self.encoder and (self.collection.model_name, self.encoder.identity)
        trained = self.trained and (self.trained.lexicon.name, self.trained.lesson)
        taught = [(each.name, each.positives, each.negatives) for each in self.taught]
        more = (*more, RECIPE, taught, self.extras, grounds(self.collection))
        return self.members.fingerprint(FORMAT, model, trained, self.concepts, self.collection.labeller, more)


def gather(collection: Collection) -> Ingredients:
    encoder, trained = encoder_for(collection), trained_portmanteau(collection)
    members = members_of(collection, kinds_for(encoder) + ([trained.lexicon.kind] if trained else []))
    return Ingredients(collection, encoder, trained if members.concepts else None, members)
