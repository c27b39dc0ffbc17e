"""The program that an agent starts as an MCP server. It joins its stdio to a server's socket.

It starts for every run, so it imports nothing of gitork.
"""

import os
import socket
import sys
import threading

_CHUNK_BYTES = 65536


def relay(path: str) -> None:
    server = socket.socket(socket.AF_UNIX)
    server.connect(path)
    threading.Thread(target=_send_input, args=(server,), daemon=True).start()
    while data := server.recv(_CHUNK_BYTES):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _send_input(server: socket.socket) -> None:
    while data := os.read(0, _CHUNK_BYTES):
        server.sendall(data)
    server.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    relay(sys.argv[1])
