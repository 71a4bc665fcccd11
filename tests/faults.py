"""Work that misbehaves, for worker processes to import."""

import ctypes
import os
import re
import time

from tongues.watch import watched


def misbehave(how):
    if how == "crash":
        ctypes.string_at(0)
    if how == "raise":
        raise KeyError("no such thing")
    with watched():
        if how == "hang":
            time.sleep(600)
        if how == "hold the GIL":
            re.fullmatch("(a*)*b", "a" * 100)
    while how == "until withdrawn":
        with watched():
            time.sleep(0.01)
    time.sleep(0.5 if how == "slow" else 0)
    return os.getpid()
