"""Saves what happened on a simulated cloud, unedited, in the directory that RECORD_TO names."""

from __future__ import annotations

import collections
import dataclasses
import gzip
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from lab.cloud import Held
from lab.gateway import Gateway
from lab.wire import Request, Response

_clouds_opened: collections.Counter[str] = collections.Counter()


def is_recording() -> bool:
    return bool(os.environ.get("RECORD_TO"))


class RecordingGateway(Gateway):
    """Also keeps the replies, which say what name each id stands for."""

    def __init__(self, cloud: Any) -> None:
        super().__init__(cloud)
        self.test = os.environ["PYTEST_CURRENT_TEST"].rsplit(" ", 1)[0]
        _clouds_opened[self.test] += 1
        self.position = _clouds_opened[self.test]
        self.replies: set[bytes] = set()

    def answer(self, request: Request) -> Response | None:
        response = super().answer(request)
        if response is not None:
            self.replies.add(response.body)
        return response

    def save(self, results: list[tuple[int, Any]], holdings: list[Held], directory: Path) -> None:
        """Each result comes with the number of requests that had been made when it arrived."""
        recording = {
            "test": self.test,
            "position": self.position,
            "directory": str(directory),
            "requests": [
                {
                    "method": exchange.request.method,
                    "target": exchange.request.target,
                    "body": exchange.request.body.decode(errors="replace"),
                    "is_write": exchange.is_write,
                }
                for exchange in self.log
            ],
            "replies": [body.decode(errors="replace") for body in self.replies.copy()],
            "results": results,
            "holdings": [dataclasses.asdict(held) for held in holdings],
        }
        target = Path(os.environ["RECORD_TO"])
        target.mkdir(parents=True, exist_ok=True)
        name = f"{hashlib.sha256(self.test.encode()).hexdigest()[:16]}-{self.position}.json.gz"
        (target / name).write_bytes(gzip.compress(json.dumps(recording).encode(), compresslevel=1))
