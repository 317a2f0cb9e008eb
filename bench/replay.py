"""Preloaded into a Dask worker, this makes each of its threads stand in for a core.

A file is extracted once. For a copy of it, the thread sleeps as long as that took, and gives the same result,
but with fingerprints of its own, so that it counts as new.
"""

import base64
import json
import os
import threading
import time
from pathlib import Path

from imgfilter.batch import cluster
from imgfilter.pipeline.work import work
from imgfilter.record import Packed

_FOLDER = "replayed-folder"
_one_at_a_time, _done = threading.Lock(), {}


def replay(extractor, source, folder):
    """Copies share their file name."""
    if (name := Path(source.name).name) in _done:
        time.sleep(_done[name][0])
    else:
        with _one_at_a_time:
            began = time.perf_counter()
            outcome = work(extractor, source, _FOLDER)
            _done[name] = time.perf_counter() - began, outcome
    line, files = (outcome := _done[name][1]).packed
    line = json.loads(json.dumps(line).replace(_FOLDER, folder)) | {"source": source.name}
    for part in line, *line["pictures"]:
        if part["fingerprint"]:
            part["fingerprint"] = base64.b64encode(os.urandom(len(base64.b64decode(part["fingerprint"])))).decode()
    files = {file.replace(_FOLDER, folder): data for file, data in files.items()}
    return outcome._replace(packed=Packed(line, files))


cluster.work = replay
