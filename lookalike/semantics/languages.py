"""Splitting a caption into words, and what is known of each language's function words and plurals."""

import re
import unicodedata
from dataclasses import dataclass

# A caption's first few hundred words say what it is about, and the limit bounds the work for each image.
_LONGEST_CAPTION = 4000
# Thai, Lao, Myanmar, Khmer, kana and Han, which put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff"
# Combining accents and the vowel signs of Hebrew, Arabic and the Indic scripts, which \w leaves out.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+)")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")


@dataclass(frozen=True, eq=False)
class Language:
    """`plurals` pairs the ending of a plural with that of its singular, the likeliest first.

    `vague` matches content words that name no thing: colours, sizes, places in the frame and actions.
    """

    stop_words: frozenset[str]
    plurals: tuple[tuple[str, str], ...]
    vague: re.Pattern[str]


def _language(plurals: str, stop_words: str, vague: str) -> Language:
    endings = (rule.partition(">") for rule in plurals.split())
    pairs = tuple((plural, single) for plural, _, single in endings)
    return Language(frozenset(stop_words.split()), pairs, re.compile("|".join(vague.split())))


ENGLISH = _language(
    "s ies>y ches>ch shes>sh xes>x ses>s oes>o ves>f men>man children>child",
    """a about above across after against all along also an and another any are around as at away be been
    before behind being below beside between both but by do does down during each few five for four from front
    had has have he her here him his how i if in inside into is it its just like many me more most my near
    next no not of off on one onto or other our out outside over several she so some than that the their them
    then there these they this those three through to together too top towards two under up us very was we
    were what when where which while who will with without you your""",
    """area back background big black blue bright brown close colou?r(ed|ful)? dark day empty foreground
    gr[ae]y green group large left light little long look lying middle new old open pink pose purple red ride
    right set side sit small stand tall tan view white wooden yellow young .{3,}[^e]ed
    (?!build|ceil|cloth|draw|even|lightn|morn|paint|spr|str|wedd).{3,}ing""",
)
GERMAN = _language(
    "n en e s er",
    """aber alle als am an auch auf aus bei beim bis das dass dem den der des die diese dieser dieses drei
    durch ein eine einem einen einer eines er es für gegen haben hat hinter ich ihr ihre ihrem ihren im in ins
    ist kein mein meine mit nach neben nicht noch nur oder ohne sehr sein seine seinem seinen sich sie sind um
    und unser unter viele vier vom von vor war während werden wie wir wird zu zum zur zwei zwischen über""",
    """(alt|blau|braun|gelb|grau|groß|grün|jung|klein|rot|schwarz|weiß)(e[mnrs]?)? hintergrund
    (lieg|sitz|steh)(t|en)""",
)
FRENCH = _language(
    "s x aux>al",
    """à après au aux avant avec ce ces cet cette chez comme côté d dans de derrière des deux devant du elle
    elles en entre est et il ils je l la le les leur leurs ma mais mes mon ne notre nous on ont ou où par pas
    pendant plus plusieurs pour près qu quatre que qui sa sans se ses son sont sous sur tous tout trois très
    un une vers""",
    "(assis|bleu|brun|grand|gris|jaune|jeune|noir|petit|rouge|vert)e?s? blanc(he)?s? debout fond vue",
)
SPANISH = _language(
    "s es ces>z",
    """a al ante bajo cerca como con cuatro de del delante desde detrás dos durante el ella en entre es esta
    este está están frente hacia hasta hay junto la las le lo los mi mientras muy más no nuestro o otra otro
    para pero por que se sin sobre son su sus todos tres un una unas uno unos varias varios y""",
    "(amarill|blanc|negr|pequeñ|roj|sentad|viej)[ao]s? (azul|gris)(es)? (grande|verde)s? fondo vista",
)
ITALIAN = _language(
    "i>o e>a i>e chi>co che>ca ghi>go",
    """a accanto ad agli ai al all alla alle anche che come con da dal dalla davanti degli dei del dell della
    delle di dietro due durante e ed gli ha hanno i il in l la le lo loro ma mentre mia mio molto nei nel nell
    nella non per più quattro questa questo si senza sono sopra sotto su sua sul sull sulla suo tra tre un una
    uno vicino è""",
    "(giall|grand|ner|piccol|ross|sedut|verd)[aeio] bianch?[aeio] blu sfondo vista",
)
DUTCH = _language(
    "s en tten>t ssen>s ppen>p nnen>n mmen>m kken>k eren",
    """aan achter al als bij boven dat de deze die dit door drie een en er geen haar hebben heeft het hij hun
    ik in is maar met mijn na naar naast niet nog of om onder ons onze ook op over te tegen terwijl tijdens
    tot tussen twee uit van veel vier voor waar was wat we wordt ze zich zij zijn zonder""",
    """(blauw|bruin|groen|jong|klein|oud|zwart)e? achtergrond geel gele groot grote ligt rode rood
    staat wit(te)? zit""",
)
LANGUAGES = (ENGLISH, GERMAN, FRENCH, SPANISH, ITALIAN, DUTCH)  # stored models hold places in this


def words_of(caption: str) -> list[str]:
    """Lower-case words in order, without digits or links. Unspaced scripts give each pair of characters."""
    text = _ADDRESS.sub(" ", unicodedata.normalize("NFKC", caption[:_LONGEST_CAPTION]).lower())
    words = []
    for run, word in _WORD.findall(text):
        if word:
            words.append(word)
        else:
            words += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    return words


def language_of(words: list[str], usual: Language = ENGLISH) -> Language:
    """The language with most of its stop words among `words`. Another must lead `usual` by two.

    Stop words cannot be pooled: a "van" is a thing in English, and so is a German "hat".
    """
    return max(
        (usual, *LANGUAGES),
        key=lambda language: sum(map(language.stop_words.__contains__, words)) + (language is usual),
    )


def content_words(caption: str, usual: Language = ENGLISH) -> tuple[list[str], Language]:
    """The words of `caption` that are not stop words of its language, and that language."""
    words = words_of(caption)
    language = language_of(words, usual)
    return [word for word in words if word not in language.stop_words], language


def usual_language(captions: list[str]) -> Language:
    """The language of most of the text of `captions`."""
    return language_of([word for caption in captions for word in words_of(caption)])
