"""Files that other programs rewrite, and forms that other tabs have overtaken."""

import hashlib
import io
import os
import re

import pytest
from django.contrib.auth.models import User
from PIL import ExifTags, Image, ImageDraw

from apps.indexing.extract import describing
from apps.library.files.renditions import rendition_path
from apps.library.models import Collection
from lookalike import imaging


def resaved(data, **tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    Image.open(io.BytesIO(data)).save(stream := io.BytesIO(), "JPEG", exif=exif)
    return stream.getvalue()


def version(page):
    return dict(re.findall(r'name="(version)" value="(\w+)"', page.text))


@pytest.mark.parametrize("recorded", [True, False])
def test_an_edit_that_keeps_size_and_time_is_noticed(add, sync, folder, photos, recorded):
    def write(**tags):
        os.utime((root := folder({"a.jpg": resaved(photos[0], **tags)})) / "a.jpg", (1e9, 1e9))
        return root

    collection = add(write(Orientation=1, ImageDescription="old"))
    before = collection.images.get()
    if not recorded:  # as the first release left it
        collection.images.update(touched=None)
    write(Orientation=6, ImageDescription="new")
    sync(collection)
    after = collection.images.get()
    assert (after.pk, after.size, after.width, after.caption) == (
        before.pk,
        before.size,
        before.height,
        "new",
    )


def test_an_edit_without_a_trace_is_found_by_reading_again(add, sync, folder, photos, admin, settle):
    collection = add(folder({"a.jpg": resaved(photos[0], ImageDescription="old")}))
    status = (folder({"a.jpg": resaved(photos[0], ImageDescription="new")}) / "a.jpg").stat()
    collection.images.update(modified=status.st_mtime_ns, touched=status.st_ctime_ns)
    sync(collection)
    assert collection.images.get().caption == "old"
    admin.post("/c/scenes/rescan", {"reread": ""})
    settle()
    assert collection.images.get().caption == "new"


def test_a_file_that_is_swapped_while_it_is_read_lends_nobody_its_pixels(
    add, sync, folder, photos, monkeypatch
):
    def swapping(read, file, reading=describing.read_for_index):
        if read is imaging.decode and file.name == "a.jpg":
            folder({"a.jpg": photos[1]})
        return reading(read, file)

    with monkeypatch.context() as patch:
        patch.setattr(describing, "read_for_index", swapping)
        collection = add(folder({"a.jpg": photos[0], "b.jpg": photos[2]}))
    assert not rendition_path("thumbnail", hashlib.sha256(photos[0]).hexdigest()).exists()
    sync(collection)
    assert collection.images.readable().count() == 2


def test_a_removed_picture_stays_out_through_edits_but_another_under_its_name_is_new(
    add, sync, folder, photos, admin
):
    collection = add(root := folder({"a.jpg": photos[0], "b.jpg": photos[1]}))
    removed = collection.images.get(path="a.jpg")
    admin.post(f"{removed.get_absolute_url()}edit", {"caption": "Blurred"})
    admin.post(f"/c/scenes/remove?image={removed.pk}")
    for data in (resaved(photos[0], ImageDescription="keyword"), b"half", resaved(photos[0], Orientation=6)):
        folder({"a.jpg": data})
        sync(collection)
        assert collection.images.present().count() == 1
    (root / "a.jpg").rename(root / "c.jpg")
    sync(collection)
    assert collection.images.present().count() == 1
    folder({"c.jpg": photos[2]})
    sync(collection)
    assert dict(collection.images.readable().values_list("path", "caption")) == {"b.jpg": "", "c.jpg": ""}


def test_an_older_settings_tab_gives_nobody_their_access_back(admin):
    collection, colleague = (
        Collection.objects.create(name="scenes"),
        User.objects.create(username="colleague"),
    )
    collection.members.add(colleague)
    form = {"name": "scenes", "features": "auto", **version(admin.get("/c/scenes/manage/"))}
    assert admin.post("/c/scenes/manage/", form).status_code == 302
    refusal = admin.post("/c/scenes/manage/", form | {"members": colleague.pk, "name": "renamed"})
    assert (collection.members.count(), Collection.objects.get().name) == (0, "scenes")
    admin.post("/c/scenes/manage/", form | version(refusal) | {"name": "renamed"})
    assert Collection.objects.get().name == "renamed"


def test_an_older_edit_tab_erases_no_caption(add, folder, photos, admin):
    image = add(folder({"a.jpg": photos[0]})).images.get()
    opened = version(admin.get(address := f"{image.get_absolute_url()}edit"))
    admin.post(address, opened | {"caption": "A long story"})
    refusal = admin.post(address, opened | {"labels": "dog"})
    image.refresh_from_db()
    assert (image.caption, image.labels) == ("A long story", [])
    assert all(words in refusal.text for words in ("A long story", "dog</textarea>"))


def test_another_invoice_under_a_removed_ones_name_is_new(add, sync, folder, photos, admin):
    def invoice(total):
        ImageDraw.Draw(page := Image.new("RGB", (1240, 1754), "white")).text(
            (900, 900), total, "black", font_size=26
        )
        page.save(stream := io.BytesIO(), "PNG")
        return {"scan.png": stream.getvalue()}

    collection = add(folder(invoice("118.70") | {"b.jpg": photos[1]}))
    admin.post(f"/c/scenes/remove?image={collection.images.get(path='scan.png').pk}")
    folder(invoice("964.25"))
    sync(collection)
    assert collection.images.readable().count() == 2


def test_files_of_the_same_bytes_keep_their_own_rows_when_their_folder_moves(add, sync, folder, photos):
    (root := folder({f"June 2/{name}.jpg": photos[0] for name in "abc"})).joinpath("June").symlink_to("June")
    collection = add(root)
    before = {image.file_name: image.pk for image in collection.images.all()}
    (root / "June 2/c.jpg").unlink()
    os.utime(root / "June 2/a.jpg", (1, 1))
    assert sync(collection).error == ""
    (root / "June 2").rename(root / "July")
    sync(collection)
    assert {image.file_name: image.pk for image in collection.images.present()} == {
        name: before[name] for name in ("a.jpg", "b.jpg")
    }
