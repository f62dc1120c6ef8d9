"""What a report, and the list of them, tell a reader."""

import re
from importlib import import_module
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.evaluation.exports import as_text
from apps.evaluation.models import Report
from apps.jobs import queue
from apps.jobs.models import Run
from lookalike.evaluation import rivals
from lookalike.evaluation.report import Method


def outcomes(admin):
    rows = admin.get("/reports/").text.split("<h2>Reports</h2>")[1].split("<tr>")[1:]
    return ["".join(re.findall("Running|Failed|Cancelled", row)) for row in reversed(rows)]


def start(admin):
    return admin.post("/reports/", {"files": [SimpleUploadedFile("broken.npz", b"no arrays")]}).url


def test_the_list_shows_how_each_report_ended_even_without_its_run(admin, settle):
    failed = start(admin)
    settle()
    error = Run.objects.get().error
    start(admin)
    queue.cancel(cancelled := Run.objects.latest("pk"))
    assert outcomes(admin) == ["Failed", "Cancelled"]
    queue.retry(cancelled)
    assert outcomes(admin) == ["Failed", "Running"]
    queue.cancel(Run.objects.latest("pk"))
    start(admin)

    Run.objects.all().delete()  # as in a restored backup
    assert outcomes(admin) == ["Failed", "Cancelled", "Failed"]
    assert "It was interrupted" in admin.get("/reports/").text
    assert admin.get(failed).context["error"] == error != ""


def test_an_upgrade_copies_the_outcomes(admin):
    failed, _, _ = (Report.objects.create(title="a", fusions=fusions) for fusions in ([{}], [{}], []))
    Run.objects.create(subject=failed.subject, state="failed", error="No room.")
    migration = import_module("apps.evaluation.migrations.0003_outcomes_and_guesses")
    migration.copy_outcomes(
        MigrationLoader(connection).project_state().apps, SimpleNamespace(connection=connection)
    )
    Run.objects.all().delete()
    assert outcomes(admin) == ["Failed", "", "Failed"]


def test_every_method_and_measure_is_explained_where_it_stands(admin):
    estimate = {"mean": 0.5, "low": 0.4, "high": 0.6}
    marks = {"per_query": estimate, "per_class": estimate, "class_precisions": [0.5], "curve": [1, 0]}
    database = {"name": "Training", "description": "", "size": 9, "queries": 3, "examples": []}
    systems = rivals.systems_for(SimpleNamespace(vectors=[]))
    fusions = [
        "Shape alone",
        "Colour alone",
        "Early fusion",
        "Late fusion",
        "Colour attention",
        "Portmanteau",
    ]
    report = Report.objects.create(
        title="a",
        retrieval={"names": ["cat"], "training_rows": 9, "test_rows": 3, "recalls": [0, 1], "skipped": {}}
        | {"image_accuracy": 0.5, "text_accuracy": None, "simplex": []}
        | {"validation": {"image_accuracy": 0.5, "qbse_map": None}}
        | {"databases": [database | {"methods": [marks | {"method": each} for each in Method]}]},
        fusions=[{"method": each, "accuracy": 1, "mean_precision": 1, "parameters": ""} for each in fusions],
        feedback={"targets": 5, "rounds": 5, "noise": 0, "picks": 2, "optimistic": False}
        | {"curves": [{"system": each, "found": [0] * 5, "median_rounds": None} for each in systems]},
    )
    page, text = admin.get(report.get_absolute_url()).text, "\n".join(as_text(report))
    for name in [*Method, *systems, *fusions]:
        assert re.search(rf'<th scope="row">{name} <small>[^<]{{20,}}</small>', page), name
        assert f"\n  {name}: " in text
    for term in ("mAP", "Precision", "Recall", "Median rounds", "Range", "Accuracy", "Query"):
        assert f"<dt>{term}</dt>" in page
