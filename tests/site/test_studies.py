import re

from apps.evaluation.models import Study, Trial
from apps.evaluation.studies import tallies


def opened(admin, kind, rounds=2):
    admin.post("/c/scenes/studies/", {"kind": kind, "rounds": rounds})
    return Study.objects.get()


def turn(client, study):
    page = client.get(study.get_absolute_url()).text
    return (
        Trial.objects.get(finished=False),
        {"turn": re.search(r'name="turn" value="([^"]+)"', page)[1]},
        page,
    )


def test_the_preference_study_is_blind_and_tallied(labelled, admin, client):
    study = opened(admin, "preference")
    trial, form, page = turn(client, study)
    assert sorted(trial.sources) == ["Semantic"] * 2 + ["Visual"] * 2 + ["Visual + semantic"] * 2
    assert len({trial.target, *trial.page}) == 7
    assert "emantic" not in page
    assert turn(client, study)[0] == trial
    for _ in range(2):  # the same form sent twice counts once
        client.post(study.get_absolute_url(), form | {"choice": trial.page[trial.sources.index("Semantic")]})
    assert [(each.wins, each.trials) for each in tallies(study)] == [(0, 1), (1, 1), (0, 1)]
    assert admin.get(f"/c/scenes/studies/{study.pk}.csv").getvalue().endswith(b",Semantic\r\n")
    admin.post("/c/scenes/studies/", {"close": study.pk})
    assert client.get(study.get_absolute_url()).status_code == 404


def test_the_finding_study_counts_rounds_and_finds(labelled, admin, client):
    study = opened(admin, "finding")
    for _ in range(3):  # each system in turn, never pointing at the target
        trial, form, _ = turn(client, study)
        for _ in range(4 if trial.system == "Visual" else 2):
            current, form, _ = turn(client, study)
            assert current == trial
            client.post(study.get_absolute_url(), form | {"liked": current.page[:1], "weight": 0.5})
    assert [(each.wins, each.trials) for each in tallies(study)] == [(0, 1)] * 3

    trial, form, _ = turn(client, study)
    wrong = next(pk for pk in trial.page if pk != trial.target)
    assert (
        "not the picture" in client.post(study.get_absolute_url(), form | {"choice": wrong}, follow=True).text
    )
    Trial.objects.filter(pk=trial.pk).update(page=[trial.target])
    client.post(study.get_absolute_url(), form | {"choice": trial.target})
    assert sum(each.wins for each in tallies(study)) == 1
