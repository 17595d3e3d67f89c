#!/usr/bin/env python3
"""systemd's side of Type=notify.

    systemd.py SOCKET COMMAND...

Becomes COMMAND as soon as READY=1 arrives at SOCKET, and fails if it does not.
"""

import os
import socket
import sys

path, *command = sys.argv[1:]
os.umask(0)
with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
    manager.bind(path)
    manager.settimeout(60)
    while b"READY=1" not in manager.recv(4096).split(b"\n"):
        pass
os.execvp(command[0], command)
