# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Follows the work that Nova or Cinder has accepted. Neither has operations, so the resource itself is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..._engine.model.errors import CloudError, Effect, ErrorDetail
from .client import Client, Row


@dataclass(frozen=True, eq=False)
class Operation:
    read: Callable[[], Row | None]
    is_running: Callable[[Row], bool]
    error: Callable[[Row], ErrorDetail | None]  # Called once the work has ended.


def poll(client: Client, operations: Sequence[Operation]) -> dict[Operation, CloudError | None]:
    finished: dict[Operation, CloudError | None] = {}

    def check(operation: Operation) -> None:
        row = operation.read()
        if row is None:
            finished[operation] = None  # The next snapshot shows the engine that the resource is gone.
        elif not operation.is_running(row):
            detail = operation.error(row)
            finished[operation] = CloudError(detail) if detail else None

    client.executor.map(check, operations)
    return finished


@contextmanager
def before_write() -> Iterator[None]:
    """For the reads that prepare a write. If one fails, the write was never sent, so its outcome is not unknown."""
    try:
        yield
    except CloudError as error:
        raise CloudError(error.detail, Effect.REFUSED if error.effect is Effect.REFUSED else Effect.BUSY) from error
