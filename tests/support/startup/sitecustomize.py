"""On PYTHONPATH, makes the Python processes of a test's playbook start and end with less work."""

from __future__ import annotations

import _imp
import atexit
import gc
import hashlib
import marshal
import os
import sys
import zipimport
from types import CodeType

_CACHE = os.environ["PLAYBOOK_CACHE"]
_compile_source = zipimport._compile_source


def _compile_once(path: str, source: bytes, *rest: object) -> CodeType:
    """Ansible sends a module as a zip file of sources, and Python keeps no bytecode for those."""
    cached = os.path.join(_CACHE, f"{hashlib.sha256(source).hexdigest()}-{sys.hexversion}.code")
    if not os.path.exists(cached):
        with open(f"{cached}.{os.getpid()}", "wb") as file:
            marshal.dump(_compile_source(path, source, *rest), file)
        os.rename(file.name, cached)
    with open(cached, "rb") as file:
        code: CodeType = marshal.loads(file.read())
    _imp._fix_co_filename(code, path)
    return code


zipimport._compile_source = _compile_once
# These processes are short-lived, so collecting their garbage frees nothing that matters.
gc.disable()
atexit.register(gc.freeze)
