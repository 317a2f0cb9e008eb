"""WARC files, written byte by byte as the specification and real crawlers have them."""

import gzip
import uuid

from tests.batch.inputs import article, prose

SITE = "http://site.test"


def record(kind, url, block=b"", **headers):
    fields = {
        "Type": kind,
        "Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "Date": "2026-01-01T00:00:00Z",
        "Target-URI": url,
    }
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    head = "".join(f"WARC-{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def http(body, content_type="text/html", *headers, status="HTTP/1.1 200 OK"):
    lines = [status, f"Content-Type: {content_type}", *headers, "", ""]
    return "\r\n".join(lines).encode() + (body.encode() if isinstance(body, str) else body)


def response(path, body, content_type="text/html", *headers, **fields):
    return record("response", path if "://" in path else SITE + path, http(body, content_type, *headers), **fields)


def story(seed, picture=""):
    return article(f"Story {seed}", prose(seed), picture=picture)


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(gzip.compress, records) if path.suffix == ".gz" else records))
    return path
