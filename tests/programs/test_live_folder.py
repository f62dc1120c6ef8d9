import shutil
from dataclasses import replace

from tests.servers import wait_until


def test_a_served_folder_s_changes_show_in_search_by_themselves(lookalike, drawn_scenes, tmp_path):
    first, second, third = sorted(drawn_scenes.glob("*.jpg"))[:3]
    (folder := tmp_path / "live").mkdir()
    shutil.copy(first, folder / "stays.jpg")
    shutil.copy(second, folder / "goes.jpg")
    lookalike.run("add", folder, "--name", "live", "--public")

    def found():
        return sorted(hit["path"] for hit in site.search("live", {"text": "a picture"})["results"])

    with replace(lookalike, environment=lookalike.environment | {"LOOKALIKE_WATCH": "1"}).serve() as site:
        shutil.copy(third, folder / "comes.jpg")
        (folder / "goes.jpg").unlink()
        wait_until(lambda: found() == ["comes.jpg", "stays.jpg"], site.process)
