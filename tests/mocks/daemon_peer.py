"""One end of a test's daemon socket, as some user.

    daemon_peer.py listen USER SOCKET   takes the daemon's place for one command,
                                        and keeps its request in the file "request"
    daemon_peer.py ask USER SOCKET      sends that request to the daemon
"""

import os
import pwd
import socket
import sys

role, user, path = sys.argv[1:]
request = open("request", "wb" if role == "listen" else "rb")
os.chdir(os.path.dirname(path))
name = os.path.basename(path)
peer = socket.socket(socket.AF_UNIX)

if role == "listen":
    os.unlink(name)
    peer.bind(name)
    os.seteuid(pwd.getpwnam(user).pw_uid)
    peer.listen()
    print("listening", flush=True)
    connection, _ = peer.accept()
    print("got", request.write(connection.makefile("rb").read()), "bytes")
    request.close()
    connection.close()
else:
    os.seteuid(pwd.getpwnam(user).pw_uid)
    peer.connect(name)
    try:
        peer.sendall(request.read())
        peer.shutdown(socket.SHUT_WR)
        reply = peer.makefile("rb").read()
    except ConnectionError:
        reply = b""
    print("answered" if reply else "refused")
