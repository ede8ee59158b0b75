"""What ansible-playbook prints when its output is a terminal."""

from __future__ import annotations

import os
import pty
import subprocess
from contextlib import suppress

import yaml

from support.playbooks import on_localhost


def test_a_long_failure_is_readable_and_is_not_hidden_from_callbacks(linode):
    play = on_localhost({"hardened.cloud.linode_instance": linode.options("-web[01:20]")})
    (linode.directory / "play.yml").write_text(yaml.safe_dump([play]))
    reader, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = {**linode.environment, "ANSIBLE_NOCOLOR": "1"}
    output = b""
    with subprocess.Popen(["ansible-playbook", "play.yml"], cwd=linode.directory, env=environment, **streams):
        os.close(terminal)
        with suppress(OSError):  # Reading fails once the other end of the terminal is closed.
            while chunk := os.read(reader, 65536):
                output += chunk
    os.close(reader)

    assert output.count(b'"code": "invalid_name"') >= 20, output.decode()
    assert b"\nFix the error and run the task again." in output
