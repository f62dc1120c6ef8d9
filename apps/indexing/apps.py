from django.apps import AppConfig

from apps.jobs.chores import chore


class IndexingConfig(AppConfig):
    name = "apps.indexing"

    def ready(self) -> None:
        chore(empty_trash)


def empty_trash() -> None:
    from apps.indexing.trash import empty_expired  # late, or every command would load the algorithms

    empty_expired()
