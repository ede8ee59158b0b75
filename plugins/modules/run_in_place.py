# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: run_in_place
short_description: Run a module from the installed collection (private)
version_added: 1.1.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - This module is private to the collection, and may change in any release.
  - A task that runs on the controller sends this small module in place of the one that it names. Packing and
    compiling that one would take longer than its work.
"""

EXAMPLES = r"""
# Use the collection's other modules instead.
"""

import importlib
import json
import os
import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

from ansible.module_utils.basic import AnsibleModule

VARIABLE = "HARDENED_CLOUD_MODULE"  # The path of the module to run.
NOT_FOUND = "hardened_cloud_module_not_found"


class CachingLoader(SourceFileLoader):
    """Keeps bytecode outside the collection, where `ansible-galaxy collection verify` would report it."""

    def get_code(self, fullname: str) -> CodeType | None:
        usual, cache = sys.pycache_prefix, os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        sys.pycache_prefix = os.path.join(cache, "hardened.cloud", "bytecode")
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix = usual


def main() -> None:
    path = os.environ.get(VARIABLE)
    if path is None:
        AnsibleModule(argument_spec={}).fail_json(msg="This module is private to hardened.cloud.")
    elif not os.access(path, os.R_OK):
        sys.stdout.write(json.dumps({NOT_FOUND: True}))  # For example, the task's Python runs in a container.
        raise SystemExit
    else:
        _import_from(os.path.dirname(path))
        importlib.import_module(f"{__package__}.{os.path.basename(path).removesuffix('.py')}").main()


def _import_from(modules: str) -> None:
    plugins = os.path.dirname(modules)

    def find(directory: str) -> FileFinder:
        if not f"{directory}/".startswith(f"{plugins}/"):
            raise ImportError
        return FileFinder(directory, (CachingLoader, SOURCE_SUFFIXES))

    sys.path_hooks.insert(0, find)
    sys.modules[__package__].__path__.append(modules)
    sys.modules[__package__.rpartition(".")[0]].__path__.append(plugins)


if __name__ == "__main__":
    main()
