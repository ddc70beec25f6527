"""Runs one reader on many inputs. Each input has a seed of its own, so any failure can be replayed."""

import random
import signal
import tempfile
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from plugins.module_utils._base.errors import InputError
from tests.fuzz.readers import READERS

MOST_FAILURES = 5


class TooSlow(BaseException):
    """Not an Exception, which a reader could take for bad input."""


@dataclass
class Tally:
    tried: int = 0
    refused: int = 0
    failures: list = field(default_factory=list)


def fuzz(name, seed, count, first=0, cpu_seconds=0.0):
    """`cpu_seconds` bounds each input; 0 is no bound."""
    tally = Tally()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(first, first + count):
            tally.tried += 1
            try:
                _try_one(READERS[name], random.Random(f"{seed}/{name}/{number}"), Path(scratch), cpu_seconds)
            except InputError:
                tally.refused += 1
            except (Exception, TooSlow):
                replay = f"python -m tests.fuzz {name} --seed {seed} --first {number} --count 1"
                tally.failures.append(f"{replay}\n{traceback.format_exc(limit=-3)}")
            if len(tally.failures) >= MOST_FAILURES:
                break
    return tally


def _try_one(read, rng, scratch, cpu_seconds):
    signal.signal(signal.SIGPROF, _give_up)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        read(rng, scratch)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _give_up(signal_number, frame):
    raise TooSlow
