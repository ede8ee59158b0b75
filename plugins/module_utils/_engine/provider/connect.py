# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Connecting to a cloud, with a clear error if its SDK is missing."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence

from ..model.desired import DesiredInstance
from ..model.errors import CloudError, Code, ErrorDetail
from .interface import Provider, RequestExecutor, Session


def connect(provider: Provider, executor: RequestExecutor, to_launch: Sequence[DesiredInstance] = ()) -> Session:
    try:
        return provider.connect(executor, to_launch)
    except ImportError as error:
        library = provider.capabilities.library
        message = f"The Python that runs this task, {sys.executable}, cannot import {library} ({error})."
        hint = (
            f"Run: {shlex.quote(sys.executable)} -m pip install {library}. "
            "Or set ansible_python_interpreter to a Python that has the library."
        )
        raise CloudError(ErrorDetail(Code.MISSING_LIBRARY, message, hint)) from error
