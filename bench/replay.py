"""Preloaded into a Dask worker, this makes each of its threads stand in for a core.

A file is extracted once. For a copy of it, the thread sleeps as long as that took, and gives the same result,
but with files and fingerprints of its own, so that it counts as new.
"""

import base64
import os
import threading
import time
from dataclasses import replace
from pathlib import Path

from imgfilter.batch import cluster
from imgfilter.pipeline.work import work
from imgfilter.record import BytesFile

_one_at_a_time, _done = threading.Lock(), {}


def replay(extractor, source):
    """Copies share their file name."""
    if (name := Path(source.name).name) in _done:
        time.sleep(_done[name][0])
    else:
        with _one_at_a_time:
            began = time.perf_counter()
            outcome = work(extractor, source)
            _done[name] = time.perf_counter() - began, outcome
    outcome = _done[name][1]
    record = outcome.record.with_files(lambda _, file: BytesFile(file.body + os.urandom(8), file.suffix, file.size))
    pictures = [replace(each, fingerprint=_another(each.fingerprint), file_digest=None) for each in record.pictures]
    return outcome._replace(record=replace(record, pictures=pictures, fingerprint=_another(record.fingerprint)))


def _another(fingerprint):
    return fingerprint and base64.b64encode(os.urandom(len(base64.b64decode(fingerprint)))).decode()


cluster.work = replay
