"""Invented feeds, and an HTTPS server on loopback that serves them well or badly."""

import ipaddress
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

CACHE_KEY = "CacheKeyCacheKeyCacheK"
PASSPHRASE_KEY = "PassphrasePassphrasePassphrasePassphrasePas"
LINK_ID = "LinkIdentifier" * 6 + "AB"


def event(title, *lines, uid=None):
    head = [f"UID:{uid or title}@example.test", "DTSTAMP:20260101T000000Z", f"SUMMARY:{title}"]
    return "".join(f"{line}\r\n" for line in ("BEGIN:VEVENT", *head, *lines, "END:VEVENT"))


def span(day, start, end, zone="Europe/Berlin"):
    return f"DTSTART;TZID={zone}:{day}T{start}00\r\nDTEND;TZID={zone}:{day}T{end}00"


def feed(*blocks, head=""):
    opening = f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Example//EN\r\n{head}"
    return f"{opening}{''.join(blocks)}END:VCALENDAR\r\n"


def custom_zone(name, winter, summer, rule="FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3"):
    lines = (
        *("BEGIN:VTIMEZONE", f"TZID:{name}", "BEGIN:STANDARD", "DTSTART:16010101T030000"),
        *(f"TZOFFSETFROM:{summer}", f"TZOFFSETTO:{winter}"),
        *("RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10", "END:STANDARD"),
        *("BEGIN:DAYLIGHT", "DTSTART:16010101T020000"),
        *(f"TZOFFSETFROM:{winter}", f"TZOFFSETTO:{summer}"),
        *(f"RRULE:{rule}", "END:DAYLIGHT", "END:VTIMEZONE"),
    )
    return "".join(f"{line}\r\n" for line in lines)


class FeedServer(ThreadingHTTPServer):
    """Answers with `body`, or as `behaviour` says: a status, or a method of the handler."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.certificate = _certificate(folder)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.body, self.behaviour, self.location = feed(), "whole", "/moved.ics"
        self.requests = []
        self.released = threading.Event()
        self.origin = f"https://127.0.0.1:{self.server_port}"
        path = f"/api/calendar/v1/url/{LINK_ID}==/calendar.ics"
        self.limited_link = f"{self.origin}{path}?CacheKey={CACHE_KEY}%3D%3D"
        self.link = f"{self.limited_link}&PassphraseKey={PASSPHRASE_KEY}%3D"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.body = self.server.body.encode()
        behaviour = "whole" if self.path == "/moved.ics" else self.server.behaviour
        with suppress(OSError):
            if isinstance(behaviour, int):
                self._send(behaviour, f'{{"Error": "No {self.path}"}}'.encode())
            else:
                getattr(self, behaviour)()

    def whole(self):
        self._send(200, self.body)

    def cut_off(self):
        self._send(200, self.body[: len(self.body) // 2], length=len(self.body))

    def half_as_if_whole(self):
        self._send(200, self.body[: self.body.rindex(b"BEGIN:VEVENT")])

    def login_page(self):
        self._send(200, b"<html><body>Sign in to the Wi-Fi</body></html>")

    def empty(self):
        self._send(200, b"")

    def hang_up(self):
        pass

    def silent(self):
        self.server.released.wait()

    def trickle(self):
        self._send(200, b"", length=len(self.body))
        self._drip(self.body)

    def trickle_headers(self):
        self._drip(b"HTTP/1.1 200 OK\r\nX-Padding: " + b"x" * 10_000)

    def without_end(self):
        self._send(200, b"", length=1 << 40)
        while True:
            self.wfile.write(bytes(1 << 20))

    def _drip(self, data):
        for byte in data:
            self.wfile.write(bytes([byte]))
            if self.server.released.wait(0.05):
                return

    def _send(self, status, body, length=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "feed.test")])
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file = folder / "feed.pem"
    file.write_bytes(private + certificate.public_bytes(pem))
    return file
