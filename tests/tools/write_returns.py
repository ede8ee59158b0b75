"""Writes the RETURN blocks of the cloud modules from returns/, because ansible-core 2.16 has no fragments for them."""

from __future__ import annotations

import re
from pathlib import Path

SOURCES = Path(__file__).with_name("returns")
MODULES = Path(__file__).parents[2] / "plugins/modules"
BLOCK = re.compile(r'^RETURN = r""".*?^"""$', re.MULTILINE | re.DOTALL)


def cloud_modules() -> list[Path]:
    """Each `_info` module, and the instance module that it belongs to."""
    infos = sorted(MODULES.glob("*_info.py"))
    return [path for info in infos for path in (info.with_stem(info.stem.removesuffix("_info")), info)]


def with_return_block(module: Path) -> str:
    parts = ("info" if module.stem.endswith("_info") else "instance", "common")
    text = "".join((SOURCES / f"{part}.yml").read_text() for part in parts)
    source, count = BLOCK.subn(lambda match: f'RETURN = r"""\n{text}"""', module.read_text())
    if count != 1:
        raise ValueError(f"{module} must have exactly one RETURN block.")
    return source


if __name__ == "__main__":
    for path in cloud_modules():
        path.write_text(with_return_block(path))
