from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "apps.evaluation"

    def ready(self) -> None:
        from apps.evaluation.outcomes import keep_outcomes
        from apps.jobs.queue import closed

        closed.connect(keep_outcomes)
