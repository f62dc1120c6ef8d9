"""Whatever is typed, sent or packed, our parsers give an answer or a UserError."""

import math
import re
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from urllib.parse import urlencode

import pytest
from django.http import QueryDict
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apps.library import fulltext
from apps.library.ingest import archives
from apps.library.ingest.notices import printable
from apps.library.metadata.path_matching import match_paths, shift_of
from apps.library.models import Collection
from apps.search.page.actions import act
from apps.search.page.state import parse_state
from apps.search.query.values import MAX_TEXT
from lookalike.errors import UserError

many = settings(max_examples=200)


def glued(*pieces, max_size=8):
    """Text made mostly of the pieces that a parser gives a meaning to."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=max_size).map("".join)


words = glued(
    *(" ", " ", " -", '"', "“", "”", "„", ",", "*", "'", "\\", "%", ":", "(", "&", "!", "_", "\n"),
    *(
        " NOT ",
        " OR ",
        "NEAR(",
        "boat",
        "blue",
        " top",
        "scene-001.jpg",
        "1923.45.a",
        "猫",
        "ﬃ",
        "\u0301",
    ),
)
ids = st.integers(0, 45) | st.sampled_from([10**18 - 1])
marked = st.tuples(ids, st.sampled_from(["", *"lckn"])).map("{0[0]}{0[1]}".format)
corners = st.sampled_from(["", "-0-0-1-1", "-29-57-58-100", "-9-9-9-9"])
rounds = st.lists(marked | st.tuples(marked, corners).map("".join), max_size=5).map(".".join)
specimens = st.tuples(marked, corners).map(lambda parts: f"{parts[0][:-1]}-{parts[0][-1]}{parts[1]}")
FIELDS = {
    "q": words,
    "concept": st.sampled_from(["boat", "Boat", "unheard of"]),
    **dict.fromkeys(["example", "part"], specimens),
    "paint": st.sampled_from(["red", "teal", "#FF8800", "own"]),
    "red": st.integers(0, 4),
    "cell": st.lists(st.sampled_from(["", "red", "#ff8800"]), min_size=9, max_size=9),
    "lambda": st.floats(0, 1) | st.floats(),
    "method": st.sampled_from(["adaptive", "classic", "qbse", "ris"]),
    "goal": st.sampled_from(["auto", "one", "many"]),
    "why": st.sampled_from(["1", "0"]),
    "n": st.integers(0, 1001),
    "pages": st.sampled_from([1, 2, 10**9]),
    "orientation": st.sampled_from(["square", "portrait"]),
    "min_width": st.integers(0, 10**7),
    "date_from": st.dates(),
    "folder": words,
    "label": st.just("boat"),
    "main_colour": st.just("red"),
    "not_in_shortlist": ids,
    "field": words,
    "value": words,
    **dict.fromkeys(["round", "trial", "earlier", "listed"], rounds),
    **dict.fromkeys(["like", "unlike", "content", "colour", "undone", "reach"], ids),
}
VERBS = [
    *("rank", "pass", "search", "slide", "undo", "restore", "unpick", "unexample"),
    *("concept", "unconcept", "uncolour", "unfilter", "unfield"),
]
TARGETS = st.sampled_from(["", "1", "1-l", "boat", "folder", "fields", "allowed", "__class__"]) | words

plausible = st.sampled_from(list(FIELDS)).flatmap(lambda name: st.tuples(st.just(name), FIELDS[name]))
stray = st.tuples(st.sampled_from(list(FIELDS)), glued("-", ".", "1", "9" * 30, "e", "l", "\0", "٣"))
addresses = st.tuples(st.lists(plausible, max_size=7), st.lists(stray, max_size=1)).map(
    lambda pairs: urlencode(pairs[0] + pairs[1], doseq=True)
)
forms = st.builds(
    lambda address, was, verb, target: f"{address}&{urlencode({'was': was, 'do': f'{verb}:{target}'})}",
    *(addresses, words, st.sampled_from(VERBS), TARGETS),
)
paths = glued(
    "/",
    "/",
    "\\",
    "..",
    ".",
    "a",
    "A",
    ".jpg",
    " (2)",
    "C:",
    "C:a",
    "é",
    "e\u0301",
    "ß",
    "SS",
    "\0",
    "\udc80",
)


def reloaded(state):
    return parse_state(QueryDict(state.query_string.removeprefix("?")))


@many
@given(addresses)
@example("lambda=0.50000001")
@example("round=1.1l&earlier=.")
def test_a_state_survives_its_own_address(address):
    state = parse_state(QueryDict(address))
    assert reloaded(state) == state


@many
@given(forms)
@example("was=&concept=a&do=concept:a")
@example("was=&do=unfilter:allowed")
@example(f"was={'a' * (MAX_TEXT + 1)}&do=slide")
def test_the_form_leads_to_a_state_that_has_an_address(form):
    state = act(QueryDict(form))[0]
    assert reloaded(state) == state


def test_the_page_and_the_api_answer_or_refuse(unlabelled, client, ask):
    @settings(max_examples=100)
    @given(addresses | forms)
    def check_page(address):
        response = client.get(f"{unlabelled.get_absolute_url()}?{address}", headers={"HX-Request": "true"})
        assert response.status_code in (200, 400)

    @settings(max_examples=100)
    @given(words)
    def check_words(text):
        response = ask({"text": text, "limit": 100})
        assert response.status_code in (200, 422)
        if response.status_code == 200:
            assert all(math.isfinite(result["score"]) for result in response.json()["results"])

    check_page()
    check_words()


def test_a_caption_is_found_by_its_own_words():
    collection = Collection.objects.create(name="captions")

    @given(words.map(printable))
    def check(text):
        image = collection.images.create(path="a.jpg", size=0, modified=0, caption=f"{text} pony")
        fulltext.index_words(collection, [image.pk])
        assert image.pk in fulltext.containing(f"pony {text}")
        assert image.pk not in fulltext.containing(f"unicorn {text}")
        image.delete()

    check()


@many
@given(st.lists(paths.map("{}x.jpg".format), max_size=4))
@example(["C:x.jpg"])
def test_archive_paths_stay_inside_and_apart(names):
    taken = Counter()
    given_out = [archives.free_path(name, taken) for name in names * 3]
    for path in given_out:
        assert not path.is_absolute()
        assert not {"..", ""} & set(path.parts)
        assert b"\0" not in str(path).encode()
        assert not re.match("[A-Za-z]:", str(path))
    as_a_mac_sees_them = {normalize("NFD", normalize("NFD", str(path)).casefold()) for path in given_out}
    assert len(as_a_mac_sees_them) == len(given_out)


@many
@given(st.lists(paths, max_size=4), st.lists(paths, max_size=4), paths)
def test_paths_match_only_files_that_there_are(written, files, root_name):
    with suppress(UserError):
        matches = match_paths([*written, *files], files, shift_of([*written, *files], files, root_name))
        assert set(matches) == {*written, *files}
        assert all(set(found) <= set(files) for found in matches.values())


@many
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "é"]), max_size=3), min_size=1, max_size=5), st.booleans()
)
def test_paths_written_on_another_machine_find_their_own_files(folders, shouted):
    files = ["/".join([*steps, f"{number}.jpg"]) for number, steps in enumerate(folders)]
    written = [normalize("NFD", "C:/Users/me/photos/" + file).replace("/", "\\") for file in files]
    written = [path.upper() if shouted else path for path in written]
    shift = shift_of(written, files, "photos")
    assert list(match_paths(written, files, shift).values()) == [[file] for file in files]


def test_a_tar_with_too_many_entries_is_refused_and_not_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    for name in "ab":
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "x.jpg").touch()
    archive = Path(shutil.make_archive(tmp_path / "in", "tar", tmp_path / "in"))
    with pytest.raises(UserError, match="more than 3"):
        archives.unpack(archive, tmp_path / "out", lambda *_: None)
