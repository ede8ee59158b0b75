"""The import rules of docs/architecture.md."""

from __future__ import annotations

import ast
import graphlib
from pathlib import Path

import pytest

PLUGINS = Path(__file__).parents[2] / "plugins"
ENGINE = "module_utils._engine"
PROVIDERS = "module_utils._providers"
CLOUDS = sorted(path.parent.name for path in PLUGINS.glob("module_utils/_providers/*/provider.py"))
PURE_LIBRARIES = {
    "collections",
    "ipaddress",
    "__future__",
    "collections.abc",
    "dataclasses",
    "enum",
    "functools",
    "typing",
}
COMMON_FILES = "provider options template client errors marks catalog preflight instances volumes addresses fields"


def module_name(path):
    return ".".join(path.relative_to(PLUGINS).with_suffix("").parts)


SOURCES = {module_name(path): path.read_text() for path in PLUGINS.rglob("*.py")}


def imports_of(name, source):
    """Every module that the source imports, including inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = name.split(".")[: -node.level] if node.level else []
            module = ".".join([*package, *filter(None, [node.module])])
            module = module.removeprefix("ansible_collections.hardened.cloud.plugins.")
            yield from (
                f"{module}.{each.name}" if f"{module}.{each.name}" in SOURCES else module for each in node.names
            )


IMPORTS = {name: set(imports_of(name, source)) for name, source in SOURCES.items()}


def is_in(name, *packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


def imported_by(*packages):
    imported = {(name, each) for name in IMPORTS if is_in(name, *packages) for each in IMPORTS[name]}
    assert imported
    return imported


def test_every_form_of_import_is_seen():
    source = "import socket\nfrom .. import run\nfrom .plan import Step\ndef f():\n    from ..apply.loop import Loop"

    seen = set(imports_of(f"{ENGINE}.model.example", source))

    assert seen == {"socket", f"{ENGINE}.run", f"{ENGINE}.model.plan", f"{ENGINE}.apply.loop"}


@pytest.mark.parametrize("package", [PROVIDERS, "module_utils._login"])
def test_providers_and_login_see_only_the_model_and_the_provider_interface(package):
    of_engine = [(name, each) for name, each in imported_by(package) if is_in(each, ENGINE)]

    assert [pair for pair in of_engine if not is_in(pair[1], f"{ENGINE}.model", f"{ENGINE}.provider")] == []


def test_the_planners_import_nothing_that_does_io():
    own = (f"{ENGINE}.model", f"{ENGINE}.plan")
    model_libraries = {"hashlib", "math", "re", "secrets", "traceback", "urllib.parse"}

    assert {each for _name, each in imported_by(f"{ENGINE}.plan") if not is_in(each, *own)} <= PURE_LIBRARIES
    outside = {each for _name, each in imported_by(f"{ENGINE}.model") if not is_in(each, f"{ENGINE}.model")}
    assert outside <= {*PURE_LIBRARIES, *model_libraries, "module_utils._names.rules"}


def test_the_engine_knows_no_cloud_and_nothing_of_ansible():
    banned = (PROVIDERS, "module_utils._ansible", "ansible", "openstack", "googleapiclient", "linode_api4", "requests")

    assert [pair for pair in imported_by(ENGINE) if is_in(pair[1], *banned)] == []


def test_modules_need_no_more_of_ansible_than_run_in_place_is_packed_with():
    """The task's Python may have no Ansible installed. `basic` itself imports the other two."""
    packed = {f"ansible.module_utils.{each}" for each in ("basic", "common.parameters", "common.validation")}

    assert {each for _name, each in imported_by("modules", "module_utils") if is_in(each, "ansible")} <= packed


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_provider_has_the_common_files_and_imports_no_other_provider(cloud):
    own = f"{PROVIDERS}.{cloud}"

    assert {f"{own}.{name}" for name in COMMON_FILES.split()} <= SOURCES.keys()
    assert [pair for pair in imported_by(own) if is_in(pair[1], PROVIDERS) and not is_in(pair[1], own)] == []


def test_no_modules_and_no_packages_of_the_engine_import_each_other():
    def package(name):
        return ".".join(name.split(".")[:3])

    packages = {}
    for name, each in imported_by(ENGINE):
        if package(name) != package(each):
            packages.setdefault(package(name), set()).add(package(each))

    for graph in (IMPORTS, packages):
        graphlib.TopologicalSorter(graph).prepare()  # Raises CycleError.
