"""A task on the controller runs its module from the installed collection. Any other task gets it packed."""

from __future__ import annotations

import sys

from support.playbooks import on_localhost


def test_both_ways_give_one_result_and_only_the_first_leaves_bytecode(linode):
    def task(name, cache, **options):
        module = {"hardened.cloud.linode_instance": linode.options("web1", **options)}
        return {"name": name, **module, "environment": {"XDG_CACHE_HOME": str(linode.directory / cache)}}

    # Such a Python sees other files than the controller does, as one in a container would.
    elsewhere = linode.directory / "python"
    elsewhere.write_text(f'#!/bin/sh\nHARDENED_CLOUD_MODULE=/nowhere.py exec {sys.executable} "$@"\n')
    elsewhere.chmod(0o700)
    linode.ok("web1")

    playbook_run = linode.play(
        [
            on_localhost(
                task("in place", "used"),
                {**task("packed", "unused"), "vars": {"ansible_python_interpreter": str(elsewhere)}},
                {**task("mistake", "used", colour="blue"), "ignore_errors": True},
            )
        ]
    )

    assert playbook_run.status == 0, playbook_run.output
    in_place, packed = playbook_run.result("in place"), playbook_run.result("packed")
    assert in_place["instances"] == packed["instances"] != []
    assert list((linode.directory / "used/hardened.cloud/bytecode").rglob("entry.*.pyc"))
    assert not (linode.directory / "unused").exists()
    assert "for (hardened.cloud.linode_instance) module: colour" in playbook_run.result("mistake")["msg"]
