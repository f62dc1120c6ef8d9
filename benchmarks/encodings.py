"""How often text in a legacy encoding is read right: a keyword, a caption, a picture's text, a zip, a table.

python -m benchmarks.encodings
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from lookalike.metadata.charsets import decode

# For each language: its encodings, keywords, and captions.
TEXTS = {
    "French": (
        "cp1252 mac_roman cp850",
        "été, forêt, château, Orléans, Noël, plage à marée basse, église, fête, garçon, Côte d'Azur",
        "Vue à Paris|Château d'été|à la mer|Fête à Orléans, été|Le marché de Noël à Strasbourg"
        "|Coucher de soleil sur la forêt|Hélène et François devant l'église|Pêcheurs au port de Sète",
    ),
    "German": (
        "cp1252 mac_roman cp850",
        "Köln, Vögel, München, Straße, Mädchen, Frühling, Österreich, Brücke, Bäume, Zürich",
        "Mädchen am Fluß|Blick über den Rhein|Möwen im Hafen von Lübeck|Großmutter beim Kuchenbacken"
        "|Der Kölner Dom bei Nacht|Frühstück im Grünen|Jürgen und Bärbel in Südtirol|Foto © Hans Meier",
    ),
    "Spanish": (
        "cp1252 mac_roman cp850",
        "España, niño, montaña, Málaga, cumpleaños, jardín, Perú, árbol, Cádiz, otoño",
        "Niños en la playa|Atardecer en Córdoba|La boda de José y María|Montañas de León en otoño"
        "|¡Feliz cumpleaños!|Un pájaro en el jardín|Vacaciones en España|Mercado de Bogotá",
    ),
    "Portuguese": (
        "cp1252",
        "São Paulo, verão, coração, praça, família, Belém, avó, crianças, pôr do sol, Açores",
        "Pôr do sol em São Paulo|Crianças na praça|Férias de verão|A avó e o João"
        "|Estação de São Bento|Barcos no rio Douro à noite|Aniversário da mãe|Praia de Nazaré",
    ),
    "Italian": (
        "cp1252",
        "città, caffè, Forlì, università, Cefalù, papà, lunedì, novità, Niccolò, più",
        "La città vecchia|Un caffè in piazza|Papà al mare|Tramonto a Cefalù"
        "|La nonna è in giardino|Università di Bologna|Il ponte più antico|Niccolò sulla neve",
    ),
    "Nordic and Dutch": (
        "cp1252",
        "Ærø, Tromsø, Malmö, Århus, skärgård, blåbær, Jyväskylä, België, Reykjavík, København",
        "Solnedgang på Ærø|Nordlys over Tromsø|Midsommar i skärgården|Børn på stranden"
        "|Kesä mökillä|Vakantie in Italië|Båtar i Göteborg|Een café in Brugge",
    ),
    "English": (
        "cp1252",
        "café, façade, Zoë, Renée, ©2009, 30°, £5, crêpe, naïve, piñata",
        "Mum’s birthday|“The Old Mill”|Sunset – Brighton pier|© 2011 John Smith"
        "|A café in Soho|It was 35° in the shade|Zoë at the zoo|Print 10×15, £4",
    ),
    "Polish": (
        "cp1250 cp852",
        "Łomża, Łódź, Kraków, Gdańsk, święta, góry, ślub, plaża, jesień, Wrocław",
        "Święto żniw w Łomży|Zachód słońca nad Wisłą|Ślub Małgosi i Pawła|Dzieci na plaży"
        "|Jesień w górach|Stare Miasto w Gdańsku|Babcia z wnuczką|Zimą w Białowieży",
    ),
    "Czech": (
        "cp1250",
        "Plzeň, řeka, děti, Vánoce, příroda, Český Krumlov, léto, město, kůň, Třeboň",
        "Západ slunce nad řekou|Děti na hřišti|Karlův most v zimě|Babička na zahradě"
        "|Výlet na Sněžku|Staroměstské náměstí|Svatba Jiřího a Věry|Podzim v Českém ráji",
    ),
    "Russian": (
        "cp1251 cp866 koi8_r",
        "Норвегия, Москва, дача, зима, море, свадьба, дети, закат, Фото, отпуск",
        "Закат над рекой в Норвегии|Москва зимой|Бабушка на даче|Дети играют в парке"
        "|Свадьба Оли и Сергея|Вид с моста|Новый год дома|Поездка на Байкал",
    ),
    "Greek": (
        "cp1253",
        "Αθήνα, θάλασσα, Κρήτη, γάμος, παιδιά, καλοκαίρι, βουνό, νησί, λιμάνι, εκκλησία",
        "Ηλιοβασίλεμα στη Σαντορίνη|Παιδιά στην παραλία|Ο γάμος της Μαρίας|Το λιμάνι το βράδυ"
        "|Διακοπές στην Κρήτη|Η γιαγιά στον κήπο|Θέα από την Ακρόπολη|Βάρκες στο νησί",
    ),
    "Turkish": (
        "cp1254",
        "İstanbul, düğün, çocuklar, dağ, güneş, kış, Muğla, boğaz, çarşı, ağaç",
        "Boğaz'da gün batımı|Çocuklar bahçede oynuyor|Ayşe'nin düğünü|Kapalı Çarşı'da bir gün"
        "|Kışın Uludağ|Balıkçı tekneleri|İzmir'de akşam|Doğum günü pastası",
    ),
    "Hebrew": (
        "cp1255",
        "ירושלים, חתונה, ילדים, שקיעה, משפחה, חיפה, מדבר, טיול, פרחים, חורף",
        "שקיעה בחוף תל אביב|ילדים משחקים בגן|החתונה של דנה|טיול במדבר|סבתא במטבח|העיר העתיקה",
    ),
    "Arabic": (
        "cp1256",
        "القاهرة, البحر, أطفال, زفاف, صحراء, مسجد, سوق, عائلة, غروب, جبل",
        "غروب الشمس على النيل|أطفال في الحديقة|السوق القديم|رحلة إلى الصحراء|قوارب في الميناء|حفل زفاف",
    ),
    "Japanese": (
        "cp932 euc_jp",
        "写真, 京都の寺, 東京タワー, 桜, 富士山, 家族, 運動会, 紅葉, ねこ, 旅行",
        "富士山の写真です|京都の寺と紅葉|公園で遊ぶ子供たち|海に沈む夕日"
        "|夏祭りの花火|おばあちゃんの誕生日|雪の日の朝|北海道への家族旅行",
    ),
    "Chinese": (
        "gbk",
        "照片, 北京长城, 上海外滩夜景, 家人, 婚礼, 春节, 风景, 旅行, 孩子, 西湖",
        "孩子们在公园里玩|西湖的日落|春节全家福|奶奶的生日|黄山的云海|老街上的小店|海边的渔船|第一场雪",
    ),
    "Chinese, traditional": (
        "big5",
        "照片, 台北, 日月潭, 家人, 婚禮, 夜市, 風景, 旅行, 小孩, 阿里山",
        "孩子們在公園裡玩|淡水的夕陽|過年全家福|奶奶的生日|阿里山的雲海|老街上的小店|海邊的漁船|台北的夜景",
    ),
    "Korean": (
        "euc_kr",
        "서울, 사진, 가족, 결혼식, 바다, 제주도, 여행, 아이들, 단풍, 생일",
        "한강의 저녁 노을|공원에서 노는 아이들|제주도 가족 여행|할머니 생신|눈 오는 날 아침|부산 바다 풍경",
    ),
}


def samples(keywords: list[str], captions: list[str]) -> Iterator[tuple[str, str]]:
    yield from (("keyword", keyword) for keyword in keywords)
    for at, caption in enumerate(captions):
        yield "caption", caption
        yield "picture", "\n".join([caption, *keywords[at : at + 3]])
        yield "zip", "\n".join(f"{keywords[at]}/{name}.jpg" for name in keywords[at + 1 : at + 4])
        yield "1 row", f"path,label\r\nIMG_0001.jpg,{keywords[at]}\r\n"
        rows = zip((2 * captions)[at : at + 5], (2 * keywords)[at:], strict=False)
        lines = (f"IMG_{row:04}.jpg;{text};{keyword}\r\n" for row, (text, keyword) in enumerate(rows))
        yield "5 rows", "path;caption;keywords\r\n" + "".join(lines)


def measure(read: Callable[[bytes], str]) -> dict[str, dict[str, list[bool]]]:
    """For each encoding and kind of text, which samples `read` gets right."""
    right: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for encodings, keywords, captions in TEXTS.values():
        for encoding in ("utf-8", *encodings.split()):
            for kind, text in samples(keywords.split(", "), captions.split("|")):
                right[encoding][kind].append(read(text.encode(encoding)) == text)
    return right


def main() -> None:
    for encoding, kinds in measure(lambda data: decode(data)[0]).items():
        print(
            f"{encoding:10}", *(f"{kind} {sum(each)}/{len(each)}" for kind, each in kinds.items()), sep="  "
        )


if __name__ == "__main__":
    main()
