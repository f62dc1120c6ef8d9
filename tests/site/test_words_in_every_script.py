"""Exact words in every script, inside names, and in all that a file says."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from apps.library import fulltext
from apps.library.models import Collection, Image, Presence, Words
from lookalike.metadata.details import Details

# A caption, what finds it, and what must not.
CAPTIONS = [
    ("日本の山", ["日本", "山", "日本の山", "山 日本"], ["本日", "日本の川"]),
    ("2019年、我在北京吃烤鸭", ["北京", "烤鸭", "鸭", "2019年", "在北京吃"], ["京北", "北京烤鸭", "年我"]),
    ("東京の都と京都", ["東京", "京都"], ["東京都"]),
    ("𠮷野家の人々", ["𠮷野家", "人々"], ["𠮷家"]),
    ("ガラスのケーキ", ["ｶﾞﾗｽ", "カ\u3099ラス", "ｹｰｷ"], ["カラス", "カ"]),
    ("Ｔｏｋｙｏタワー", ["tokyo", "タワー"], ["tok"]),
    ("เที่ยวเชียงใหม่กับครอบครัว", ["เชียงใหม่", "ครอบครัว"], ["เชียงราย", "ใหม", "ชียง"]),
    ("ทุ่ง\u200bข้าว", ["ข้าว", "ทุ่งข้าว"], ["ขาว", "ข่าว"]),
    ("ໄປທ່ຽວຫຼວງພະບາງ", ["ຫຼວງພະບາງ"], ["ວຽງຈັນ"]),
    ("ប្រាសាទអង្គរវត្ត", ["អង្គរ", "ប្រាសាទ"], ["រាសា"]),
    ("ရန်ကုန်မြို့တွင်", ["ရန်ကုန်", "မြို့"], ["မြို", "ကုန်ရန်"]),
    ("부산에서 찍은 사진", ["부산", "부산에서", "부산의 사진"], ["부사", "산부"]),
    ("छोटी लड़की।", ["लड़की", "ल\u095cकी"], ["लड़का", "लकड़ी", "ल"]),
    ("கோயில் சென்னை", ["சென்னை"], ["சின்னை"]),
    ("مُحَمَّد بالقاهرة ٢٠١٩", ["محمد", "مـحـمـد", "القاهرة", "القَاهِرَة", "القاهره", "2019"], ["حمد"]),
    ("أحمد کتاب\u200cها", ["احمد", "كتاب", "کتابها", "کتاب\u200cها"], ["کتب"]),
    ("שָׁלוֹם בירושלים", ["שלום", "ירושלים", "יְרוּשָׁלַיִם"], ["לום"]),
    ("ΟΔΟΣ Αθηνάς", ["οδός", "οδοσ", "ΑΘΗΝΑΣ"], ["οδο"]),
    ("Ёлка, войны, Київ", ["елка", "ЁЛКА", "ВОЙНЫ", "вои\u0306ны", "київ"], ["воины"]),
    ("Tromsø Łódź Diyarbakır Đà Nẵng", ["Tromso", "Tromsoe", "Lodz", "DİYARBAKIR", "Da Nang"], ["Troms"]),
    ("Straße Ærø œuvre Þórður Ħamrun", ["STRASSE", "aero", "oeuvre", "Thordur", "Hamrun"], ["ro"]),
    ("Malmo, Walesa", ["Malmö", "Wałęsa"], ["Malmø Łódź"]),
    ("O’Brien in Hawaiʻi", ["O'Brien", "OBrien", "Oʼbrien", "Hawaii", "Hawai'i"], ["O'Neill"]),
    ("Vo\u0308gel am Wasser\xadfall", ["Vögel", "Voegel", "Wasserfall"], ["fall"]),
    ("".join(map(chr, range(0x4E00, 0x5A00))) + "終点", ["終点", "一丁丂"], ["丂丁"]),
]
NAMES = {
    "SommerInÅlesund2014.jpg": ["Alesund", "sommer", "SommerInÅlesund", "2014"],
    "SchöneVo\u0308gel.jpg": ["Vögel", "schone"],
    "ОтпускВКрыму.jpg": ["крыму", "отпуск"],
    "旅行/京都2019.jpg": ["京都", "旅行 2019"],
}


@pytest.fixture
def indexed():
    collection = Collection.objects.create(name="words")

    def index(path="a.jpg", **said):
        image = collection.images.create(path=path, size=0, modified=0, **said)
        fulltext.index_words(collection, [image.pk])
        return image.pk

    return index


def finding(pk, texts, **options):
    return [text for text in texts if pk in fulltext.containing(text, **options)]


def test_a_word_finds_its_other_spellings_and_no_other_word(indexed):
    for number, (caption, right, wrong) in enumerate(CAPTIONS):
        pk = indexed(f"{number}.jpg", caption=caption)
        assert finding(pk, [*right, *wrong]) == right


def test_words_and_frame_numbers_are_found_inside_names(indexed):
    for path, words in NAMES.items():
        assert finding(indexed(path), words) == words
    frames = [indexed(f"{name}.jpg") for name in ("5D3A1273", "R0011273", "DSC11273-Edit", "_MG_1273")]
    for name in ("20191273", "a3f9c1d21273e4", "IMG_12730"):
        indexed(f"{name}.jpg")
    assert sorted(fulltext.numbered("1273")) == frames
    for name, numbers in {"DSC01274": ["1274", "01274"], "IMG_0042": ["42"], "P1050871": ["0871"]}.items():
        pk = indexed(f"{name}.jpg")
        assert [fulltext.numbered(number).tolist() for number in numbers] == [[pk]] * len(numbers)


def test_details_are_found_but_for_words_that_describe_no_picture(indexed):
    about = Details(
        title="Harbour at dawn",
        notes=("Ferry strike",),
        people=("Ingrid Hansen",),
        creators=("Marrowgate",),
        camera="Apple Pixel X100V",
        lens="Digital zoom back camera F1.8",
        colour_label="Red",
        spot="Bryggen",
        town="北京市",
        region="Vestland",
        country="Norway",
    )
    pk = indexed(details=about.stored)
    public, places = (
        ["dawn", "strike", "Hansen", "marrowgate", "x100v"],
        [*about.places, "北京", "Hansen Norway"],
    )
    asked = [*public, *places, "apple", "pixel", "zoom", "camera", "F1", "red"]
    assert finding(pk, asked) == public
    assert finding(pk, asked, with_location=True) == [*public, *places]
    assert [len(fulltext.opening_with("北京", with_location=each)) for each in (False, True)] == [0, 1]
    ids = fulltext.containing("Hansen")
    assert [len(fulltext.saying([each], ids)) for each in ("Ingrid Hansen", "Hansen Ingrid")] == [1, 0]


def test_a_raw_partners_name_finds_its_picture_while_it_is_there(indexed):
    picture = indexed("trip/IMG_7.jpg")
    raw = indexed("trip/RAW/IMG_7.CR2", picture_id=picture, presence=Presence.PARTNER)
    assert all(picture in fulltext.identified_by(name) for name in ("img_7.cr2", "trip/RAW/IMG_7.CR2"))
    Image.objects.filter(pk=raw).update(presence=Presence.MISSING)
    fulltext.index_words(Collection.objects.get(), [raw])
    assert picture not in fulltext.identified_by("img_7.cr2")


def test_the_upgrade_itself_indexes_other_scripts_again(indexed):
    pks = [indexed("Tromsø.jpg"), indexed("b.jpg", fields={"title": "日本の山"}), indexed("c.jpg")]
    Words.objects.update(text="earlier")
    MigrationExecutor(connection).migrate([("search", "0006_composed_text")])
    call_command("migrate", verbosity=0)
    assert [fulltext.containing(word).tolist() for word in ("Tromsø", "日本", "earlier")] == [
        [pk] for pk in pks
    ]


def test_the_picture_that_bears_the_word_comes_first(add, folder, photos, ask):
    captions = [
        "東京都の夜景",
        "京都の寺",
        "本日の朝食",
        "日本の山",
        "อยู่เชียงใหม่กับแม่",
        "부산에서",
        "लड़की",
        "लड़का",
    ]
    captions += ["東大阪", "大阪府", "北大阪", "夜の大阪", "新大阪駅", "大阪城", "南大阪", "大阪"]
    files = {f"{number}.txt": caption for number, caption in enumerate(captions)}
    names = [*(f"{number}.jpg" for number in range(len(captions))), "Łódź.jpg"]
    add(folder(files | dict(zip(names, photos, strict=False))))

    def strong(text):
        results = ask({"text": text, "explain": True}).json()["results"]
        paths = [each["path"] for each in results if each["strong"]]
        assert paths[0] == results[0]["path"]
        return paths

    alone = {"日本": "3.jpg", "เชียงใหม่": "4.jpg", "부산": "5.jpg", "लड़की": "6.jpg", "Lodz": "Łódź.jpg"}
    assert {text: strong(text) for text in alone} == {text: [path] for text, path in alone.items()}
    assert strong("京都") == strong('"京都"') == ["1.jpg", "0.jpg"]
    osaka = [int(path.removesuffix(".jpg")) for path in strong("大阪")]
    assert [{*osaka[:4]}, {*osaka[4:]}] == [{9, 11, 13, 15}, {8, 10, 12, 14}]
