"""Takes get-pip.py's arguments, and installs with the pip that comes with Python."""

from __future__ import annotations

import ensurepip
import runpy
import sys
import sysconfig
from pathlib import Path

if __name__ == "__main__":
    # Debian and Fedora keep the wheel in a directory of their own.
    wheels = Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or Path(ensurepip.__file__).parent / "_bundled")
    sys.path.insert(0, str(max(wheels.glob("pip-*.whl"))))
    arguments = [each for each in sys.argv[1:] if each not in ("--no-setuptools", "--no-wheel")]
    sys.argv[1:] = ["install", "--ignore-installed", *arguments]
    runpy.run_module("pip", run_name="__main__")
