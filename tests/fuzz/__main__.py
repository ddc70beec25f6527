"""The longer fuzzing run: python -m tests.fuzz [READER...]"""

import argparse
import resource
import sys

from tests.fuzz.readers import READERS
from tests.fuzz.run import fuzz


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description="Feeds mutated input to the readers.")
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"of {', '.join(READERS)}; default: all")
    parser.add_argument("--count", type=int, default=10_000, help="inputs for each reader")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    parser.add_argument("--memory", type=int, default=512, help="cap on the address space, in MiB")
    parser.add_argument("--cpu-seconds", type=float, default=1.0, help="cap for each input")
    options = parser.parse_args()
    if unknown := set(options.readers) - set(READERS):
        parser.error(f"no such reader: {', '.join(sorted(unknown))}")
    resource.setrlimit(resource.RLIMIT_AS, (options.memory << 20, options.memory << 20))

    tallies = []
    for name in options.readers or READERS:
        tally = fuzz(name, options.seed, options.count, options.first, options.cpu_seconds)
        tallies.append(tally)
        print(f"{name:12} {tally.tried:8} tried {tally.refused:8} refused {len(tally.failures):3} failed", flush=True)
        print(*tally.failures, sep="\n", end="")
    failed = sum(len(tally.failures) for tally in tallies)
    print(f"{sum(tally.tried for tally in tallies)} inputs tried, {failed} failed (seed {options.seed})")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
