import base64

import pytest

from apps.accounts.credentials import first_admin, issue_token


def ids(response):
    assert response.status_code == 200, response.text
    return [result["id"] for result in response.json()["results"]]


def test_no_query_lists_everything_by_id(unlabelled, ask):
    first = ask({}).json()
    assert first["total"] == 40
    assert list(first["results"][0]) == ["id", "path", "score"]
    assert first["results"][0]["path"] == "scene-001.jpg"
    assert ids(ask({})) + ids(ask({"offset": 30})) == sorted(unlabelled.images.values_list("pk", flat=True))
    assert ids(ask({"offset": 10**30})) == []


def test_text_that_names_concepts_is_those_concepts(labelled, ask):
    cars = {image.pk for image in labelled.images.all() if image.training_labels == ["car"]}
    assert set(ids(ask({"text": " CAR ", "limit": len(cars)}))) == cars
    assert set(ids(ask({"text": "car, Tree", "limit": 8}))) == set(
        ids(ask({"concepts": ["tree", "car"], "limit": 8}))
    )
    assert ask({"text": "car, parked"}).json() != ask({"text": "car"}).json()


def test_shown_and_marked_images_are_left_out(unlabelled, ask):
    seen = ids(ask({"limit": 8}))
    marks = dict(zip(seen[4:], ["like", "content", "colour", "unlike"], strict=True))
    answer = ask({"text": "a boat", "limit": 1000, "rounds": [{"shown": seen[:5], "marks": marks}]})
    scores = [result["score"] for result in answer.json()["results"]]
    assert answer.json()["total"] == len(ids(answer)) == 32
    assert not set(seen) & set(ids(answer))
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("kind", ["labelled", "unlabelled"])
def test_an_example_finds_itself(kind, request, ask, scenes):
    request.getfixturevalue(kind)
    image = base64.b64encode((scenes / "scene-017.jpg").read_bytes()).decode()
    assert ask({"image": image}).json()["results"][0]["path"] == "scene-017.jpg"


def test_bad_questions_name_what_is_wrong(unlabelled, ask):
    for body, word in [
        ({"lambda": 1.5}, "lambda"),
        ({"lambda": float("nan")}, "lambda"),
        ({"lamda": 1}, "lamda"),
        ({"limit": 1001}, "limit"),
        ({"offset": -1}, "offset"),
        ({"method": "magic"}, "method"),
        ({"text": "x" * 2001}, "text"),
        ({"concepts": ["no such thing"]}, "no such thing"),
        ({"image": "é"}, "base64"),
        ({"image": "aGVsbG8="}, "Not a picture"),
        ({"rounds": [{"marks": {"1": "love"}}]}, "marks"),
        ({"rounds": [{"marks": {"999999": "like"}}]}, "999999"),
        ({"rounds": [{"shown": [2**70]}]}, "shown"),
    ]:
        response = ask(body)
        assert (response.status_code, word in response.text) == (422, True), body


def test_a_private_collection_needs_a_token(add, scenes, ask, admin):
    add(scenes, public=False)
    assert (ask({}).status_code, ask({}).json()) == (404, ask({}, "absent").json())
    assert ask({}, Authorization="Bearer guess").status_code == 401
    assert ask({}, Authorization=f"Bearer {issue_token(first_admin(), 'test')}").json()["total"] == 40
    assert admin.post("/api/v1/collections/scenes/search", {}, "application/json").status_code == 404
