from django.apps import AppConfig

from apps.jobs.chores import chore


class IndexingConfig(AppConfig):
    name = "apps.indexing"

    def ready(self) -> None:
        chore(empty_trash)
        chore(catch_up)


def catch_up() -> None:
    from apps.indexing import pipeline

    pipeline.catch_up()


def empty_trash() -> None:
    from apps.indexing.trash import empty_expired  # late, or every command would load the algorithms

    empty_expired()
