"""A report as JSON, as rows of a table, and as plain text."""

from collections.abc import Iterator
from typing import Any

from apps.evaluation.glossary import MEANINGS
from apps.evaluation.models import Report

OPTIMISTIC = "These figures are optimistic: the searcher judges likeness just as ranking does."


def as_json(report: Report) -> dict[str, Any]:
    return {
        name: getattr(report, name)
        for name in ("title", "protocol", "images", "retrieval", "fusions", "feedback")
    }


def as_rows(report: Report) -> Iterator[list[object]]:
    """Every figure, one to a row."""
    yield ["experiment", "method", "measure", "of", "value", "low", "high"]
    for modality in ("image", "text"):
        if (accuracy := report.retrieval.get(f"{modality}_accuracy")) is not None:
            yield ["classification", modality, "accuracy", "", accuracy]
    for database in report.retrieval.get("databases", []):
        for result in database["methods"]:
            where = [f"{database['name']} database", result["method"]]
            for mean in ("query", "class"):
                estimate = result[f"per_{mean}"]
                yield [*where, f"mAP per {mean}", "", estimate["mean"], estimate["low"], estimate["high"]]
            for name, precision in zip(report.retrieval["names"], result["class_precisions"], strict=True):
                yield [*where, "average precision", name, precision]
            for recall, precision in zip(report.retrieval["recalls"], result["curve"], strict=True):
                yield [*where, "precision at recall", recall, precision]
    for result in report.fusions:
        yield ["fusion", result["method"], "accuracy", result["parameters"], result["accuracy"]]
        yield ["fusion", result["method"], "mAP", result["parameters"], result["mean_precision"]]
    experiment = "feedback (optimistic)" if report.feedback.get("optimistic") else "feedback"
    for curve in report.feedback.get("curves", []):
        yield [experiment, curve["system"], "median rounds", "", curve["median_rounds"]]
        for number, share in enumerate(curve["found"], 1):
            yield [experiment, curve["system"], "found within rounds", number, share]


def as_text(report: Report) -> Iterator[str]:
    yield f"{report.title}. {report.protocol}"
    if report.retrieval:
        yield from _retrieval_text(report.retrieval)
    if report.fusions:
        yield from _fusions_text(report.fusions)
    if report.feedback:
        yield from _feedback_text(report.feedback)
    yield "\nTerms"
    yield from (f"  {term}: {MEANINGS[term]}" for term in dict.fromkeys(_terms(report)) if term in MEANINGS)


def _terms(report: Report) -> Iterator[str]:
    for database in report.retrieval.get("databases", []):
        yield from (each["method"] for each in database["methods"])
        yield from report.retrieval["skipped"]
        yield from ("Query", "Database", "Accuracy", "mAP", "Per query, per class", "Range")
    if report.fusions:
        yield from (*(each["method"] for each in report.fusions), "Accuracy", "mAP", "Settings")
    if report.feedback:
        yield from (each["system"] for each in report.feedback["curves"])
        yield from ("Target", "Round", "Median rounds", "Noise")


def _retrieval_text(retrieval: dict[str, Any]) -> Iterator[str]:
    interval = "{mean:.3f} ({low:.3f} to {high:.3f})".format_map
    for modality in ("image", "text"):
        if (accuracy := retrieval[f"{modality}_accuracy"]) is not None:
            yield f"{modality.capitalize()} accuracy {accuracy:.3f}"
    for database in retrieval["databases"]:
        yield f"\n{database['name']} database of {database['size']:,}. {database['description']}"
        yield f"{'':24}{'mAP per query (95%)':26}mAP per class (95%)"
        for result in database["methods"]:
            yield f"{result['method']:24}{interval(result['per_query']):26}{interval(result['per_class'])}"
    for method, reason in retrieval["skipped"].items():
        yield f"Not run, {method}: {reason}"


def _fusions_text(fusions: list[dict[str, Any]]) -> Iterator[str]:
    yield f"\n{'Fusion':24}{'Accuracy':10}{'mAP':8}Settings"
    for result in fusions:
        yield "{method:24}{accuracy:<10.3f}{mean_precision:<8.3f}{parameters}".format_map(result)


def _feedback_text(feedback: dict[str, Any]) -> Iterator[str]:
    title = "Share of {targets} targets found by round, with noise {noise} and {picks} picks"
    rounds = "".join(f"{number:<6}" for number in range(1, feedback["rounds"] + 1))
    yield f"\n{title.format_map(feedback)}"
    yield f"{'':30}{rounds}Median"
    for curve in feedback["curves"]:
        shares = "".join(f"{share:<6.2f}" for share in curve["found"])
        yield f"{curve['system']:30}{shares}{curve['median_rounds'] or 'over'}"
    if feedback["optimistic"]:
        yield f"{OPTIMISTIC} Give --searcher."
