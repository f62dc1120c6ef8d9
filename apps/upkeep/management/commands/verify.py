from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from apps.command import LookalikeCommand
from apps.library.models import Collection
from apps.upkeep.checks import Fault, collection_faults, database_faults, deletion_faults
from apps.upkeep.rebuilding import rebuild
from lookalike.errors import UserError
from lookalike.imaging import UnreadableImageError


class Command(LookalikeCommand):
    help = "Check rows, files, hashes and indexes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--repair", action="store_true", help="rebuild whatever can be derived again")

    def handle(self, *, repair: bool, **_: Any) -> None:
        if repair:
            mend(list(deletion_faults()))
        kept = Collection.with_trashed.filter(deleted=False).order_by("name")
        found = {each: list(collection_faults(each)) for each in kept}
        if repair and (mendable := [each for each in found if any(fault.mend for fault in found[each])]):
            for collection in mendable:
                mend(found[collection])
            rebuild(mendable)
            found |= {each: list(collection_faults(each)) for each in mendable}
            self.stdout.write(f"Rebuilt: {', '.join(map(str, mendable))}.")
        faults = [("", fault) for fault in (*database_faults(), *deletion_faults())]
        faults += [(f"{each}: ", fault) for each in found for fault in found[each]]
        for where, fault in faults:
            self.stdout.write(where + fault.text)
        if faults:
            worth_repair = not repair and any(fault.mend for _, fault in faults)
            advice = " “verify --repair” rebuilds what is derived." if worth_repair else ""
            raise UserError(f"Faults found: {len(faults):,}.{advice}")
        self.stdout.write("Everything is in order.")


def mend(faults: list[Fault]) -> None:
    for fault in faults:
        with suppress(UnreadableImageError):  # the original has gone too, which the next check reports
            if fault.mend:
                fault.mend()
