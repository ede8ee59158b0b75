# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reaching the cloud, or saying which library is missing from which Python."""

from __future__ import annotations

import shlex
import sys

from ..model.errors import CloudError, Code, ErrorDetail
from ..requests.executor import RequestExecutor
from .interface import Provider


def connect(provider: Provider, executor: RequestExecutor) -> str:
    try:
        return provider.connect(executor)
    except ImportError as error:
        library = provider.capabilities.library
        detail = ErrorDetail(
            Code.MISSING_LIBRARY,
            f"The Python that runs this task, {sys.executable}, cannot import {library} ({error}).",
            f"Run: {shlex.quote(sys.executable)} -m pip install {library}. "
            "Or set ansible_python_interpreter to a Python that has it.",
        )
        raise CloudError(detail) from error
