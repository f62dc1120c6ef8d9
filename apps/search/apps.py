from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "apps.search"

    def ready(self) -> None:
        from apps.jobs.chores import chore

        @chore
        def tidy_examples() -> None:
            # Imported late, because examples load the numeric libraries, which few commands need.
            from apps.search.keeping import saved_searches

            saved_searches.tidy_examples()
