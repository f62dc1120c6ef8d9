import csv
import io

import numpy as np
import pytest
from scipy.io import savemat

from apps.evaluation.exports import as_text
from apps.evaluation.models import Report
from apps.jobs.runner import work
from apps.library.spreadsheets import csv_lines
from lookalike.errors import UserError
from lookalike.evaluation.feature_files import read_features


def features():
    rng = np.random.default_rng(0)
    classes = {"tr": np.arange(60) % 3, "te": np.arange(30) % 3}
    arrays = {f"Y_{split}": values + 1 for split, values in classes.items()}
    for kind, noise in (("I", 1.0), ("T", 0.2)):
        for split, values in classes.items():
            arrays[f"{kind}_{split}"] = np.eye(3, 5)[values] + rng.normal(0, noise, (len(values), 5))
    return arrays


def mean_precisions(report):
    return {
        each["method"]: each["per_query"]["mean"] for each in report["retrieval"]["databases"][0]["methods"]
    }


def test_a_collection_is_evaluated_from_the_browser(labelled, admin):
    for representation in ("", "portmanteau", "paper"):
        sent = {"representation": representation} | ({} if representation else {"fusions": "on"})
        address = admin.post("/c/scenes/evaluate/", sent).url
        assert "<progress" in admin.get(address).text
        work(until_idle=True)
        page = admin.get(f"{address}?class=tent").text
        assert all(part in page for part in ("Captioned database", "<circle", "Right: "))
        assert ("Colour attention" in page) == (not representation)
    report = admin.get(f"{address[:-1]}.json").json()
    assert {"Random", "QBSE", "TTI", "RIS", "Text only"} <= set(mean_precisions(report))
    rows = csv.reader(io.StringIO(admin.get(f"{address[:-1]}.csv").getvalue().decode("utf-8-sig")))
    ris = next(row for row in rows if row[:3] == ["Captioned database", "RIS", "mAP per query"])
    assert float(ris[4]) == mean_precisions(report)["RIS"]
    assert any("Portmanteau" in line for line in as_text(Report.objects.earliest("pk")))


def test_an_unlabelled_collection_is_told_what_it_needs(unlabelled, admin):
    assert "two or more different labels" in admin.post("/c/scenes/evaluate/", {"fusions": "on"}).text
    assert not Report.objects.exists()


def test_uploaded_features_are_evaluated(admin, tmp_path):
    np.savez(tmp_path / "mine.npz", **features())
    with (tmp_path / "mine.npz").open("rb") as file:
        address = admin.post("/reports/", {"files": [file]}).url
    work(until_idle=True)
    figures = mean_precisions(admin.get(f"{address[:-1]}.json").json())
    assert figures["Random"] < figures["QBSE"] < figures["RIS"]
    assert all(part in admin.get(address).text for part in ("The semantic simplex", "Uncaptioned database"))


def test_every_layout_of_features_reads_the_same(tmp_path):
    arrays = features()
    np.savez(tmp_path / "plain.npz", **arrays)
    savemat(tmp_path / "plain.mat", arrays)
    (listed := tmp_path / "listed").mkdir()
    savemat(listed / "raw.mat", {name: values for name, values in arrays.items() if name[0] != "Y"})
    for split, key in (("train", "Y_tr"), ("test", "Y_te")):
        (listed / f"{split}set.list").write_text(
            "".join(f"a\tb\t{value}\r\n" for value in arrays[key]) + "\n"
        )
    (listed / "categories.list").write_text("art\nfine art\nsport\n")
    sets = [read_features(path) for path in (tmp_path / "plain.npz", tmp_path / "plain.mat", listed)]
    for each in sets:
        assert each.labels.argmax(axis=1).tolist() == [0, 1, 2] * 30
        assert (each.train.sum(), each.texts.shape) == (60, (90, 5))
    assert sets[2].names == ["art", "fine art", "sport"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"I_te": np.zeros((30, 4))}, "same number of columns"),
        ({"Y_te": np.ones(7)}, "30 test images, but 7"),
    ],
)
def test_features_that_do_not_fit_are_refused(tmp_path, change, message):
    np.savez(tmp_path / "mine.npz", **features() | change)
    with pytest.raises(UserError, match=message):
        read_features(tmp_path)


def test_text_in_a_csv_never_becomes_a_formula():
    assert "".join(csv_lines([["=1+1", " @x", "-2", -2, "a,b"]])) == "\ufeff'=1+1,' @x,'-2,-2,\"a,b\"\r\n"


def test_the_simulated_searcher_says_when_it_is_optimistic(unlabelled, admin, tmp_path):
    def report(paths):
        np.savez(
            tmp_path / "eyes.npz", paths=paths, vectors=np.random.default_rng(0).normal(size=(len(paths), 4))
        )
        with (tmp_path / "eyes.npz").open("rb") as file:
            address = admin.post("/c/scenes/evaluate/", {"searcher": file} if paths else {}).url
        work(until_idle=True)
        return admin.get(address).text

    paths = [f"photos/{path}" for path in unlabelled.images.values_list("path", flat=True)]
    assert "figures are optimistic" in report([])
    page = report(paths)
    assert (page.count("<polyline"), "figures are optimistic" in page) == (6, False)
    assert "no vector for 1 pictures" in report(paths[1:])
