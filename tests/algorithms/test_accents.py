from lookalike.accents import folded
from lookalike.metadata import Role, guess_mapping, read_sheet


def test_folding_gives_what_stored_indexes_hold():
    assert folded("Köln, Straße, İzmir, ﬁn, Łódź, Ｎ°2, が") == "koln, strasse, izmir, fin, lodz, n°2, が"


def test_a_header_is_recognised_though_folding_changes_its_letters():
    sheet = read_sheet("Файл,Catégorie\nIMG_1,chat".encode(), "metadata.csv")
    assert guess_mapping(sheet) == {"Файл": Role.path, "Catégorie": Role.label}
