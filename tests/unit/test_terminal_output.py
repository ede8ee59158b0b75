"""plugin_utils/_terminal.py reads Ansible's command line, for which a plugin has no supported way."""

from __future__ import annotations

import subprocess
import sys

import pytest

SCRIPT = """
import sys
from ansible.cli.adhoc import AdHocCLI
from ansible.playbook.task import Task
AdHocCLI(["ansible", "localhost", *sys.argv[1:]]).parse()
from ansible_collections.hardened.cloud.plugins.plugin_utils._terminal import is_watched
print(is_watched(Task()))
"""


@pytest.mark.parametrize(("arguments", "expected"), [([], "True"), (["--one-line"], "False")])
def test_one_line_output_gets_no_extra_lines(arguments, expected):
    command = [sys.executable, "-c", SCRIPT, *arguments]

    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)

    assert done.stdout.split() == [expected], done.stderr
