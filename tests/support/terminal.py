"""What a terminal of some width is sent."""
import contextlib
import fcntl
import os
import pty
import struct
import termios


def shown_on_terminal(case, columns, *asked, **env):
    ours, theirs = pty.openpty()
    case.addCleanup(os.close, ours)
    with open(theirs, "wb") as terminal:
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        case.gpuacct(*asked, stdout=terminal, env={"TERM": "xterm", "LANG": "C.UTF-8", **env})
    text = b""
    # A terminal that has been closed ends in an error.
    with contextlib.suppress(OSError):
        for chunk in iter(lambda: os.read(ours, 4096), b""):
            text += chunk
    return text.decode()
