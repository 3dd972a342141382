"""A forward proxy on loopback that speaks HTTP CONNECT and SOCKS5, and leads only to one local port."""

import base64
import contextlib
import select
import socket
import socketserver
import threading


class Tunnel(socketserver.ThreadingTCPServer):
    """Use as a context manager. `logins` holds the `user:password` of each connection, or ""."""

    daemon_threads = True

    def __init__(self, port, refuse=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = ("127.0.0.1", port)
        self.refuse = refuse
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.logins = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            self.server.logins.append(self._socks() if self.rfile.read(1) == b"\x05" else self._connect())
            if not self.server.refuse:
                self._relay()

    def _connect(self):
        login = ""
        while line := self.rfile.readline().strip():
            if line.lower().startswith(b"proxy-authorization:"):
                login = base64.b64decode(line.split()[-1]).decode()
        status = b"407 Proxy Authentication Required" if self.server.refuse else b"200 OK"
        self.wfile.write(b"HTTP/1.1 " + status + b"\r\n\r\n")
        return login

    def _socks(self):
        login = ""
        if 2 in self._counted():  # the client offers a password
            self.wfile.write(b"\x05\x02")
            self.rfile.read(1)
            login = f"{self._counted().decode()}:{self._counted().decode()}"
            self.wfile.write(b"\x01\x00")
        else:
            self.wfile.write(b"\x05\x00")
        self.rfile.read(10)  # a request for an IPv4 address and a port
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        return login

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _relay(self):
        with socket.create_connection(self.server.target) as upstream:
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                for ready in select.select(list(other), [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    other[ready].sendall(data)
