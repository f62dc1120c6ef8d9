"""Python runs this first in every process that has its folder on PYTHONPATH. See `with_mishaps`.

While the file MISHAPS exists, a JPEG that ends in "crash" or " hang" does that, and a huge one waits.
"""

import os
import resource
import sys
import time
from pathlib import Path

from PIL import Image, JpegImagePlugin

SWITCH = Path(os.environ["MISHAPS"])


class Jpeg(JpegImagePlugin.JpegImageFile):
    def draft(self, *arguments):
        self.fp.seek(-5, os.SEEK_END)
        mishap = "huge" if self.width > 10_000 else self.fp.read().decode("latin-1").strip()
        if SWITCH.exists() and mishap in ("huge", "crash", "hang"):
            with SWITCH.open("a") as log:
                print(mishap, file=log)
            if mishap == "crash":
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                os.abort()
            while SWITCH.exists():
                time.sleep(0.2)
        return super().draft(*arguments)


Image.register_open("JPEG", Jpeg, Image.OPEN["JPEG"][1])
if "apps.isolation" not in sys.orig_argv:
    exec(os.environ["MISHAPS_SET_UP"])
