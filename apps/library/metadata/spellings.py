"""Labels that differ only in letter case are one label, spelled as most pictures spell it."""

from collections import Counter
from collections.abc import Iterable

from apps.library.batches import batches
from apps.library.metadata.precedence import Layer
from apps.library.models import Collection, Spelling
from apps.library.name_keys import stem_key


class Spellings:
    """Spells labels as the last count decided, and counts those that it is given."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._counts = collection, Counter[str]()
        self._usual: dict[str, tuple[str, int]] = {}  # by case-folded label: its spelling, and its count

    def unify(self, layers: dict[int, Layer]) -> None:
        labels = [label for said in layers.values() for label in said.get("labels", [])]
        self._counts.update(labels)
        for batch in batches({label.casefold() for label in labels} - self._usual.keys()):
            rows = self._collection.spellings.filter(key__in=map(_key, batch))
            for label, pictures in rows.values_list("label", "pictures"):
                self._usual[label.casefold()] = label, pictures
        for label in labels:
            self._usual.setdefault(label.casefold(), (label, 0))
        for pk, said in layers.items():
            if "labels" in said:
                usual = {self._usual[label.casefold()][0] for label in said["labels"]}
                layers[pk] = said | {"labels": sorted(usual)}

    def save(self, *, is_of_all: bool) -> bool:
        """Returns whether the count upholds the spellings that were used. If not, all must be spelled anew.

        A count of a few pictures overturns a spelling only if it equals the last count of all.
        """
        winners = {label.casefold(): (label, count) for label, count in reversed(self._counts.most_common())}
        is_upheld = all(
            label == self._usual[key][0] or (not is_of_all and count < self._usual[key][1])
            for key, (label, count) in winners.items()
        )
        if is_of_all:
            rows = self._collection.spellings.values_list("pk", "label", "pictures")
            for pks in batches(
                [pk for pk, label, count in rows if winners.get(label.casefold()) != (label, count)]
            ):
                Spelling.objects.filter(pk__in=pks).delete()
            self._create(each for key, each in winners.items() if each != self._usual[key])
        else:
            self._create(each for key, each in winners.items() if not self._usual[key][1])
        return is_upheld

    def _create(self, spellings: Iterable[tuple[str, int]]) -> None:
        for batch in batches(spellings):
            Spelling.objects.bulk_create(
                Spelling(collection=self._collection, key=_key(label), label=label, pictures=pictures)
                for label, pictures in batch
            )


def _key(label: str) -> int:
    return stem_key(f"{label}.")
