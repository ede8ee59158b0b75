"""Nova's API, conductor, scheduler and compute service, with its own fake hypervisor."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from ..config import database_url
from ..layout import Layout
from ..proxy import RealOpenStack
from .manage import manage


def migrate(layout: Layout) -> None:
    manage("api_db", "sync")
    manage("cell_v2", "map_cell0", "--database_connection", database_url("nova_cell0"))
    manage("cell_v2", "create_cell", "--name", "cell1")
    manage("db", "sync")


def application(layout: Layout) -> Any:
    from nova.wsgi import osapi_compute  # Reads the configuration, which the other imports need.

    _start_services(layout)
    return osapi_compute.application


def _start_services(layout: Layout) -> None:
    from nova import context, objects
    from nova.compute import rpcapi
    from nova.service import Service
    from nova.virt.fake import FakeDriver

    spawn = FakeDriver.spawn

    def spawn_after_boot(driver: Any, request: Any, *arguments: Any, **options: Any) -> None:
        _wait_for_boot(layout.boot_seconds_file(request.project_name))
        spawn(driver, request, *arguments, **options)

    FakeDriver.spawn = spawn_after_boot
    FakeDriver.get_console_output = lambda driver, request, server: _console(layout, server)
    Service.create(binary="nova-conductor", topic="conductor").start()
    Service.create(binary="nova-scheduler", topic="scheduler").start()
    Service.create(binary="nova-compute", topic=rpcapi.RPC_TOPIC, topic_alt=rpcapi.RPC_TOPIC_ALT).start()
    objects.host_mapping.discover_hosts(context.get_admin_context())


def _console(layout: Layout, server: Any) -> str:
    from ...openstack.guest import boot_log

    has_ssh = all(host.has_ssh for host in RealOpenStack(str(layout.root)).hosts() if host.id == server.uuid)
    printed = layout.console_file(server.uuid)
    return boot_log(server.hostname, has_ssh) + (printed.read_bytes().decode() if printed.exists() else "")


def _wait_for_boot(seconds_file: Path) -> None:
    began = time.monotonic()
    while seconds_file.exists() and time.monotonic() - began < float(seconds_file.read_text()):
        time.sleep(0.1)
