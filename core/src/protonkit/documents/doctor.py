"""What `protonkit doctor` says of the reader: what it saw hold, not what ought to."""

import sys
from functools import partial
from pathlib import Path

from protonkit.documents.ocr import INSTALL, can_ocr
from protonkit.documents.reader import Reader, reader_for
from protonkit.plugin import Check, Context, Finding, Json

_SAMPLE = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 80]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 18 Tf 20 35 Td (A sample page) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""
_LIMITS = {
    "read": "read your files",
    "write": "write files",
    "connect": "use the network",
    "spawn": "start programs",
    "memory": "use unlimited memory",
}
_REINSTALL = "Reinstall protonkit-core[documents]."


def sandbox_check(context: Context) -> Check:
    """For `context.shared`, so that it runs once however many plugins yield it."""
    return Check("Document reader", partial(_examine, context.shared(reader_for)))


def _examine(reader: Reader) -> Finding:
    if "sample page" not in reader.extract(_SAMPLE, "sample.pdf").text:
        return Finding.failed("A sample PDF gave the wrong text.", fix=_REINSTALL)
    seen = _probe(reader)
    scans, fix = _ocr(reader)
    by = f" ({' and '.join(seen['by'])})" if seen["by"] else ""
    if gaps := [words for limit, words in _LIMITS.items() if not seen["held"][limit]]:
        remedy = (
            "Use Linux 5.13 or later with Landlock enabled."
            if sys.platform == "linux"
            else "Run protonkit on Linux or macOS to confine them."
        )
        return Finding.warning(
            f"Read a sample PDF, but the parsers{by} could {_either(gaps)}. {scans}",
            fix=f"{remedy} {fix}".strip(),
        )
    message = f"Read a sample PDF. The parsers{by} cannot {_either([*_LIMITS.values()])}. {scans}"
    return Finding.warning(message, fix) if fix else Finding.ok(message)


def _either(deeds: list[str]) -> str:
    *others, last = deeds
    return f"{', '.join(others)} or {last}" if others else last


def _probe(reader: Reader) -> Json:
    import socket
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        (file := Path(folder, "sample")).write_bytes(_SAMPLE)
        return reader.probe(str(file), listener.getsockname()[1])


def _ocr(reader: Reader) -> tuple[str, str]:
    """What becomes of scans, and the fix if they are not read."""
    if not can_ocr():
        return "Scans are not searchable.", INSTALL
    scan = reader.picture(_SAMPLE, page=1, password=None, most_bytes=1 << 20).data
    if not reader.extract(scan, "sample.jpg", ocr=True).text:
        return "Tesseract could not read a sample scan.", INSTALL
    return f"Tesseract reads scans in {', '.join(reader.tesseract.languages)}.", ""
