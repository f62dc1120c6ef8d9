from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from lookalike.duplicates import candidate_pairs, compare, groups
from lookalike.duplicates.alignment import refine
from lookalike.duplicates.grouping import LARGEST
from lookalike.imaging import decode, full_size, lossless
from lookalike.neighbours import nearest_vectors
from tests.drawings import invoice, jpeg, logo, opened, photo, png, resized

ORIGINAL = jpeg(photo())


def compared(*files):
    return compare(*(decode(BytesIO(file), full_size) for file in files))


def watermarked(image):
    ImageDraw.Draw(layer := Image.new("RGBA", image.size)).text(
        (300, 300), "Studio", (255, 255, 255, 60), ImageFont.load_default(24)
    )
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def patched(image, source, corner):
    image.paste(image.crop(source), corner)
    return image


EDITS = {
    "black and white": lambda image: image.convert("L"),
    "sepia": lambda image: ImageOps.colorize(image.convert("L"), (30, 15, 0), (255, 240, 200)),
    "warmer": lambda image: Image.fromarray(np.uint8(np.clip(np.multiply(image, (1.05, 1, 0.95)), 0, 255))),
    "paler": lambda image: ImageEnhance.Color(image).enhance(0.75),
    "harder": lambda image: ImageEnhance.Contrast(image).enhance(1.2),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "mirrored": ImageOps.mirror,
    "tilted": lambda image: image.rotate(0.7, Image.Resampling.BICUBIC).crop((5, 5, 475, 355)),
    "watermarked": watermarked,
    "retouched": lambda image: patched(image, (40, 40, 54, 54), (200, 200)),
    "subject moved": lambda image: patched(image, (150, 120, 230, 200), (153, 120)),
    "deeply cropped": lambda image: image.crop((100, 70, 380, 290)),
}


@pytest.mark.parametrize("scale", [1, 0.7])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_no_copy(edit, scale):
    assert compared(ORIGINAL, jpeg(resized(EDITS[edit](opened(ORIGINAL)), scale))) is None


def test_a_little_more_brightness_is_an_edit_unless_it_came_with_resizing():
    brighter = ImageEnhance.Brightness(photo()).enhance(1.06)
    assert compared(ORIGINAL, jpeg(brighter)) is None
    assert compared(ORIGINAL, jpeg(resized(brighter, 0.7)))


def test_frames_of_a_pan_are_no_copies():
    assert compared(jpeg(photo().crop((0, 0, 400, 360))), jpeg(photo().crop((80, 0, 480, 360)))) is None


@pytest.mark.parametrize(
    "copied",
    [png, lambda page: jpeg(page, 40), lambda page: jpeg(resized(page, 0.6).crop((20, 40, 530, 690)), 75)],
)
def test_one_digit_parts_two_invoices_however_they_are_copied(copied):
    assert compared(png(invoice("438.20")), copied(invoice("438.20")))
    assert compared(png(invoice("438.20")), copied(invoice("488.20"))) is None


def test_transparency_is_part_of_a_picture():
    solid, faint = logo(ink=(128, 128, 128, 255)), logo(ink=(0, 0, 0, 127))  # the same, on white
    flat = Image.alpha_composite(Image.new("RGBA", solid.size, "white"), solid)
    assert compared(png(solid), png(resized(solid, 0.6)))
    assert compared(png(solid), png(faint)) is None
    assert compared(png(solid), png(flat)) is None


def test_flat_pictures_of_different_colours_are_no_copies():
    assert compared(*(png(Image.new("RGB", (200, 200), (250, 250, blue))) for blue in (250, 251))) is None


WORSE = {
    "enlarged": lambda image: jpeg(resized(image, 2), 95),
    "enlarged a little": lambda image: png(resized(image, 1.2, Image.Resampling.BICUBIC)),
    "enlarged in blocks": lambda image: png(resized(image, 2, Image.Resampling.NEAREST)),
    "reduced": lambda image: png(resized(image, 0.8)),
    "recompressed": lambda image: jpeg(image, 50),
    "recompressed and then stored losslessly": lambda image: png(opened(jpeg(image, 50))),
    "cropped": lambda image: png(image.crop((10, 10, 470, 350))),
    "cropped and enlarged": lambda image: jpeg(resized(image.crop((20, 0, 480, 340)), 2), 95),
}


@pytest.mark.parametrize("stored", [jpeg, png])
@pytest.mark.parametrize("change", WORSE)
def test_the_original_leads(change, stored):
    copy = WORSE[change](opened(original := stored(photo())))
    assert (compared(original, copy).lead, compared(copy, original).lead) == (1, -1)


@pytest.mark.parametrize("quality", [40, 75, 98])
def test_a_clean_page_leads_its_jpeg(quality):
    assert compared(png(invoice()), jpeg(invoice(), quality)).lead == 1


@pytest.mark.parametrize("quality", [76, 85, 95, 100])
def test_saving_a_jpeg_again_in_more_bytes_gains_nothing(quality):
    original = jpeg(photo(), 75)
    assert compared(original, jpeg(opened(original), quality)).lead >= 0


@pytest.mark.parametrize("side", [16, 17, 31, 40])
def test_an_icon_is_compared_with_its_large_version(side):
    large = logo(5, "navy")
    match = compared(png(large), png(large.resize((side, side))))
    assert match is None or match.lead == 1


def test_a_full_size_crop_leads_an_uncropped_thumbnail():
    assert compared(jpeg(photo().crop((10, 10, 470, 350))), jpeg(resized(photo(), 0.4))).lead == 1


def test_all_of_a_crowd_are_candidates():
    vectors = np.vstack([1 + np.eye(10, 16) / 20, np.random.default_rng(0).normal(size=(30, 16))])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert (candidate_pairs(vectors, nearest_vectors(vectors), per_image=2) < 10).all(axis=1).sum() == 45


def test_a_still_scenes_frames_cost_a_bounded_number_of_comparisons_each():
    asked, chain = [], np.column_stack([np.arange(999), np.arange(1, 1000)])
    least = groups(chain, 1000, lambda *pair: not asked.append(pair))
    assert np.bincount(least).max() == LARGEST
    assert len(asked) < 1000 * LARGEST / 2


@pytest.mark.parametrize(
    "inks",
    [
        ["white"],
        ["black"],
        ["#ffffd0"],
        [(255, 255, 255, 128)],
        ["white", "black"],
        ["white", "black", "grey"],
    ],
)
def test_every_ink_shows_against_the_backdrop_and_survives_lossless(inks):
    picture = decode(BytesIO(png(Image.fromarray(np.hstack([logo(4, ink) for ink in inks])))))
    grey = picture.pixels.mean(axis=2)
    assert np.abs(grey[150, 150::300] - grey[0, 0]).min() >= 40
    np.testing.assert_array_equal(decode(BytesIO(lossless(picture))).pixels, picture.pixels)


def test_a_box_that_leaves_nothing_to_compare_fits_nowhere():
    grey = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    assert refine(grey, grey, np.array([[-0.97, 0.03], [0, 1.0]]))[0] == 0
