"""Everything that reaches the user's account: the modules, and the question of whose token it is."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import ssl
import subprocess
import sys
import urllib.request
from dataclasses import dataclass, field

from .settings import Options, RefusalError

MODULES = "ansible_collections.hardened.cloud.plugins.modules"


@dataclass
class Modules:
    """Runs each module in a session of its own, so that only `interrupt` can stop it, and Ctrl-C cannot."""

    interrupted: bool = False
    _stoppable: list[subprocess.Popen[str]] = field(default_factory=list)

    def run(self, module: str, arguments: Options, *, stoppable: bool) -> Options:
        pipe = subprocess.PIPE
        command = [sys.executable, "-m", f"{MODULES}.{module}"]
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        ) as child:
            self._stoppable = [child] if stoppable else []
            if self.interrupted:
                self.interrupt()
            output, errors = child.communicate(json.dumps({"ANSIBLE_MODULE_ARGS": arguments}))
        with contextlib.suppress(ValueError):
            return json.loads(output)
        return {"failed": True, "msg": f"The module ended with the status {child.returncode}. {errors[-2000:]}"}

    def interrupt(self, *signal_and_frame: object) -> None:
        self.interrupted = True
        for child in self._stoppable:
            child.send_signal(signal.SIGTERM)


def check_linode_user(user: str) -> None:
    """No option of the Linode modules names an account, so the token alone would decide who is billed."""
    names = ("LINODE_API_TOKEN", "LINODE_TOKEN", "LINODE_ACCESS_TOKEN")
    token = next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)
    if token is None:
        raise RefusalError("Set LINODE_API_TOKEN.")
    base = re.sub(r"/(v4(beta)?/?)?$", "", os.environ.get("LINODE_API_URL", "").strip() or "https://api.linode.com")
    try:
        request = urllib.request.Request(f"{base}/v4/profile")
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        context = ssl.create_default_context(cafile=os.environ.get("LINODE_CA") or None)
        with urllib.request.urlopen(request, timeout=60, context=context) as reply:
            owner = json.load(reply)["username"]
    except OSError as error:
        raise RefusalError(f"Linode did not say whose token it is: {error}") from None
    except (ValueError, KeyError):  # The text of these can quote the token.
        raise RefusalError("Linode did not say whose token it is. Check LINODE_API_TOKEN and LINODE_API_URL.") from None
    if owner != user:
        raise RefusalError(f"The token is {owner}'s, not {user}'s.")
