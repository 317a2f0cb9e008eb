"""Run a browser as an ordinary user. A script, started as root: unprivileged.py UID GID PROGRAM ARGUMENT...

It imports next to nothing, since every start of the browser waits for it.
"""

import os
import sys

_PROFILE_FLAG = "--user-data-dir="


def main() -> None:
    user, group, command = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    profile = next(flag.removeprefix(_PROFILE_FLAG) for flag in command if flag.startswith(_PROFILE_FLAG))
    os.chown(profile, user, group)
    os.chdir(profile)
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)
    # Root's environment may hold secrets, and names folders that this user cannot write to.
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PATH", "LANG", "LC_", "TZ", "LD_", "FONTCONFIG"))
    }
    os.execve(command[0], command, kept | {"HOME": profile})


if __name__ == "__main__":
    main()
