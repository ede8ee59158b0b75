"""SERVICE migrate | SERVICE serve DESCRIPTOR: one whole service in one process, in the deployment's directory.

This package runs in the environment of tests/requirements/openstack.txt. Each service has a module here, with
`migrate` and `application`.
"""

from __future__ import annotations

import gc
import importlib
import os
import shutil
import socket
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from ..layout import Layout


def end_with_starter(layout: Layout) -> None:
    while os.read(0, 1):
        pass
    shutil.rmtree(layout.root, ignore_errors=True)  # The starter was killed, so nobody else will.
    os._exit(1)


def serve(application: Any, listener: socket.socket) -> None:
    from cheroot import wsgi

    class Server(wsgi.Server):
        keep_alive_conn_limit = 500
        expiration_interval = 60

        def bind(self, *arguments: Any) -> None:
            self.socket = listener

    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The services call each other in circles, so too few threads would deadlock. An idle connection is never
    # closed, because its client might be about to use it.
    Server(listener.getsockname(), application, numthreads=128, request_queue_size=1024, timeout=86400).start()


def main(name: str, job: str, descriptor: str = "") -> None:
    layout = Layout(Path.cwd())
    threading.Thread(target=end_with_starter, args=(layout,), daemon=True).start()
    gc.disable()  # Importing makes millions of objects and little garbage.
    sys.argv = [name, "--config-file", str(layout.config(name))]

    if name in ("nova", "cinder"):  # These must choose before anything else is imported, or they take eventlet.
        importlib.import_module(f"{name}.monkey_patch").patch(backend="threading")
    else:
        from oslo_service import backend

        backend.init_backend(backend.BackendType.THREADING)
    from . import messaging, sqlite

    sqlite.allow_concurrency()
    messaging.stop_polling()
    service = importlib.import_module(f"{__package__}.{name}")
    if job == "migrate":
        service.migrate(layout)
        return
    application = service.application(layout)
    gc.freeze()
    gc.set_threshold(50000, 20, 100)
    gc.enable()
    serve(application, socket.socket(fileno=int(descriptor)))


if __name__ == "__main__":
    # An ordinary exit would wait for the service's threads, and keep its port.
    try:
        main(*sys.argv[1:])
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
