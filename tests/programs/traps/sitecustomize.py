"""Python runs this first in every process that has its folder on PYTHONPATH. See tests/programs/trapping.py.

It listens to audit events and registers with Pillow, so the product runs as it is, with no hooks.
"""

import json
import os
import resource
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

from PIL import Image, JpegImagePlugin

FOLDER = Path(os.environ["TRAP_FOLDER"])
TRAPS = json.loads(os.environ["TRAPS"])


def listen(event, arguments):
    if event not in ("open", "os.rename"):
        return
    path = str(arguments[0 if event == "open" else 1])
    for name, (pattern, turn) in TRAPS.items():
        if fnmatch(f"{event} {path}", pattern) and count(name) == turn:
            hold(name)


def count(name):
    """One byte for each time, so that threads and processes count together."""
    with (FOLDER / f"{name}.count").open("ab", buffering=0) as tally:
        tally.write(b".")
        return tally.tell()


def hold(name):
    held = FOLDER / f"{name}.held"
    held.symlink_to(str(os.getpid()))  # unlike a file, it appears together with its content
    while held.is_symlink():
        time.sleep(0.02)


def open_jpeg(file, name):
    if file.read().endswith(os.environ["TRAP_POISON"].encode()):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    file.seek(0)
    return JpegImagePlugin.jpeg_factory(file, name)


sys.addaudithook(listen)
Image.register_open("JPEG", open_jpeg, Image.OPEN["JPEG"][1])
