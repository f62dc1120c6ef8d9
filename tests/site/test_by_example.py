import base64
import csv

import numpy as np
import pytest

from apps.indexing.generations import live_generation


def only(columns, scenes):
    with (scenes / "metadata.csv").open() as source, (scenes / "part.csv").open("w") as target:
        writer = csv.DictWriter(target, ["path", *columns], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(csv.DictReader(source))
    return scenes / "part.csv"


@pytest.mark.parametrize("features", ["auto", "portmanteau"])
def test_qbse_and_ris_rank_by_centred_correlation(imported, ask, client, features):
    collection = imported(labels=True, features=features)
    index = live_generation(collection).index
    query = collection.images.filter(split="test").first()
    vector = index.posteriors[index.rows([query.pk])[0]]
    for method, database in (("qbse", index.posteriors), ("ris", index.regularised)):
        picked = ask({"method": method, "rounds": [{"marks": {query.pk: "like"}}]}).json()["results"]
        naive = [
            np.corrcoef(vector, database[row])[0, 1] for row in index.rows(each["id"] for each in picked)
        ]
        assert [2 * each["score"] - 1 for each in picked] == pytest.approx(naive, abs=1e-5)

        uploaded = ask({"method": method, "image": base64.b64encode(query.file.read_bytes()).decode()})
        scores = {each["id"]: each["score"] for each in uploaded.json()["results"]}
        assert scores[picked[0]["id"]] == pytest.approx(picked[0]["score"], abs=0.02)
        page = client.get(f"/c/scenes/?method={method}&round={query.pk}l").text
        assert page.index(f'id="i{picked[0]["id"]}"') < page.index(f'id="i{picked[1]["id"]}"')


def test_a_method_that_cannot_work_says_what_is_missing(unlabelled, add, scenes, ask, client):
    assert "labels" in ask({"method": "qbse"}).json()["detail"]
    add(scenes, name="labelled", metadata=only(["label"], scenes))
    assert ask({"method": "qbse"}, "labelled").status_code == 200
    assert "needs captions" in ask({"method": "ris"}, "labelled").json()["detail"]
    assert "needs captions" in client.get("/c/labelled/?method=ris").text


@pytest.mark.parametrize("features", ["auto", "portmanteau"])
def test_captions_without_labels_give_concepts(add, scenes, ask, features):
    collection = add(scenes, metadata=only(["caption"], scenes), features=features)
    mentioning = set(collection.images.filter(caption__contains="lighthouse").values_list("pk", flat=True))
    found = ask({"concepts": ["lighthouse"], "limit": len(mentioning)}).json()["results"]
    assert {each["id"] for each in found} == mentioning
    assert ask({"method": "ris", "rounds": [{"marks": {min(mentioning): "like"}}]}).status_code == 200
