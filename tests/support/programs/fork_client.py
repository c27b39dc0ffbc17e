"""Has the fork server run this command line, on this process's own streams. It imports little."""

import _socket
import marshal
import posix
import sys

TIMEOUT = 300

server = _socket.socket(_socket.AF_UNIX)
server.connect("SOCKET")  # filled in when this is installed
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
request = (sys.argv[1:], posix.getcwd(), posix.environ, posix.getppid(), TIMEOUT)
server.sendall(marshal.dumps(request))
code = int(server.recv(8))
posix._exit(code if code >= 0 else 128 - code)
