"""One call of a stand-in host program."""

from __future__ import annotations

from typing import NamedTuple

from .machine import Machine


class ProgramError(Exception):
    def __init__(self, stderr="", status=1, stdout=""):
        super().__init__(stderr)
        self.status, self.stdout = status, stdout


class NotYet(Exception):
    """The program hangs: host-call asks again in a moment."""


class RunOffline(Exception):
    """host-call is to run systemd's own client."""


class Call(NamedTuple):
    machine: Machine
    argv: list
    as_root: bool
    proxy: str
    from_daemon: bool = False  # upstream's; the stand-in calls no program

    def parse(self, *valued):
        """(words, {option: [values]}). The options in `valued` take a value, attached or as the next argument."""
        words, options, rest = [], {}, iter(self.argv[1:])
        for argument in rest:
            name, equals, value = argument.partition("=")
            if argument == "--":
                words += rest
            elif argument[:2] in valued and argument[2:]:
                options.setdefault(argument[:2], []).append(argument[2:])
            elif argument.startswith("-"):
                options.setdefault(name, []).append(next(rest, "") if name in valued and not equals else value)
            else:
                words.append(argument)
        return words, options

    def require_root(self, complaint):
        if not self.as_root:
            raise ProgramError(complaint)

    def unsupported(self):
        return ProgramError(f"the lab's stand-in does not know: {' '.join(self.argv)}", 64)


def values(options, *names):
    return [value for name in names for value in options.get(name, [])]
