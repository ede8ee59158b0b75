"""This creates instances that you may be billed for, so you must name the account:
  make live PROVIDER=gce       ACCOUNT=<project id>
  make live PROVIDER=linode    ACCOUNT=<the token's user name>
  make live PROVIDER=openstack ACCOUNT=<cloud in clouds.yaml> OPTIONS=<file>
OPTIONS is a YAML file. OpenStack needs image, flavor, resize_to and perhaps network in it. See docs/lab.md."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

from .account import Modules, check_linode_user
from .life import Life
from .login import make_keys
from .report import report, verdict
from .settings import CLOUDS, RefusalError, Settings, read_settings


def say(text: str) -> None:
    """A closed terminal, or a `tee` that Ctrl-C has ended, must not stop the clean-up."""
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), f"{text}\n".encode())


def prepare(provider: str = "", account: str = "", options_file: str = "") -> Settings:
    provider, account = provider.strip().lower(), account.strip()
    if provider not in CLOUDS or not account:
        raise RefusalError(__doc__)
    settings = read_settings(provider, account, options_file)
    if provider == "linode":
        check_linode_user(account)
    return settings


def main() -> int:
    try:
        settings = prepare(*sys.argv[1:4])
    except RefusalError as refusal:
        print(refusal, file=sys.stderr)
        return 2
    path = Path("build", f"{settings.deployment}.md").resolve()
    path.parent.mkdir(exist_ok=True)
    say(f"{settings.bill()}\nAll of it is in the deployment {settings.deployment}. Ctrl-C stops the run and cleans up.")
    modules = Modules()
    with tempfile.TemporaryDirectory(prefix="live-") as directory:
        life = Life(settings, make_keys(Path(directory)), modules, say)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(number, modules.interrupt)
        life.run()
    say(verdict(life))
    path.write_text(report(life, os.environ))
    say(f"The report is in {path}")
    return 130 if modules.interrupted else int(not life.has_passed or bool(life.unmarked_resources))


if __name__ == "__main__":
    sys.exit(main())
