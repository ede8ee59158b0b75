from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from ansible_collections.hardened.cloud.plugins.filter import names, safe_name
from ansible_collections.hardened.cloud.plugins.test import valid_name

HERE = Path(__file__).parent
MANUAL = HERE.parents[2] / "docs" / "names.md"


def test_the_examples_and_the_plugins_work_in_a_playbook(tmp_path):
    manual_examples = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    assert manual_examples
    examples = tmp_path / "examples.yml"
    examples.write_text("\n".join([names.EXAMPLES, safe_name.EXAMPLES, valid_name.EXAMPLES, *manual_examples]))
    password = tmp_path / "password"
    password.write_text("not-a-secret")

    run = subprocess.run(
        ["ansible-playbook", HERE / "playbook.yml", "-e", f"examples={examples}", "--vault-password-file", password],
        env={**os.environ, "ANSIBLE_HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert '"msg": "web2.example.com"' in run.stdout
