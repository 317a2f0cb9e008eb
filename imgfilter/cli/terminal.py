"""Printing. What came from a page or a file name cannot steer the terminal."""

import re
import sys

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    r"""Spell out control characters.

    >>> print(harmless("a\x1b[2Jb"))
    a\u001b[2Jb
    """
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def say(message: str) -> None:
    """A message, on stderr."""
    print(harmless(message), file=sys.stderr, flush=True)


def show(result: str) -> None:
    """A result, on stdout, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(f"{harmless(result)}\n".encode())
    sys.stdout.flush()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
