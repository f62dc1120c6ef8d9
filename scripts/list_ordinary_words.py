"""Write the list by which a sentence's ordinary words are told from names.

    python scripts/list_ordinary_words.py /usr/share/dict

The folder must hold SCOWL's lists as Debian's wamerican, wamerican-small and wbritish install them.
"""

import gzip
import re
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "lookalike/sentences/english.txt.gz"

if __name__ == "__main__":
    common, american, british = (
        set(Path(sys.argv[1], name).read_text(encoding="utf-8").split())
        for name in ("american-english-small", "american-english", "british-english")
    )
    # A rare word that is also a name, such as "tom" or "japan", is nearly always the name.
    words = common | {word for word in american | british if word.capitalize() not in american}
    lines = sorted(word for word in words if re.fullmatch("[a-z]+", word))
    TARGET.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
