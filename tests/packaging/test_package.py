"""The collection as users get it: built, installed elsewhere, and run as Galaxy and AWX would."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from support import sites
from support.playbooks import on_localhost

ROOT = Path(__file__).parents[2]
STRAYS = (".env", "prod.env", ".venv/x", "venv/x", "clouds.yaml", "account.json", "id.pem", "roles/launch/.env")
SHIPPED = {
    "CHANGELOG.md",
    "FILES.json",
    "LICENSE",
    "MANIFEST.json",
    "README.md",
    "docs",
    "meta",
    "playbooks",
    "plugins",
    "roles",
}


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tools(name):
    """The directory of a requirement set's programs."""
    return Path(run(ROOT / "tests/tools/venv", name, cwd=ROOT).strip()) / "bin"


def without_checkout(environment, programs=None):
    kept = {key: value for key, value in environment.items() if key not in ("PYTHONPATH", "ANSIBLE_COLLECTIONS_PATH")}
    return {**kept, "PATH": f"{programs}:{kept['PATH']}"} if programs else kept


def files_in(tarball):
    with tarfile.open(tarball) as archive:
        return {member.name for member in archive if not member.isdir()}


def install(source, directory):
    """Beside a playbook in that directory, where Ansible looks first."""
    command = ("ansible-galaxy", "collection", "install", "--no-deps", "-p", "collections", source)
    run(*command, cwd=directory, env={**without_checkout(os.environ), "HOME": str(directory)})
    return directory / "collections/ansible_collections/hardened/cloud"


def launching(cloud):
    variables = {
        "launch_provider": "linode",
        "launch_options": cloud.options(),
        "launch_names": "web1, web2",
        "launch_wait_for": "none",
    }
    return [on_localhost(roles=["hardened.cloud.launch"], vars=variables)]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's work, all committed, among files that a developer might leave lying about."""
    path = tmp_path_factory.mktemp("repository")
    run(ROOT / "tests/tools/export", path, cwd=ROOT)
    git = ("git", "-c", "user.name=tests", "-c", "user.email=tests@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), ("commit", "--no-verify", "-m", "All of it")):
        run(*git, *arguments, cwd=path)
    for stray in (*STRAYS, "notes.txt"):
        (path / stray).parent.mkdir(exist_ok=True)
        (path / stray).write_text("secret")
    return path


@pytest.fixture(scope="module")
def tarball(repository):
    run("tests/tools/build", "build", cwd=repository)
    (built,) = (repository / "build").glob("*.tar.gz")
    return built


@pytest.fixture
def cloud(tmp_path):
    """A Linode account, and an environment that cannot see the checkout."""
    with sites.simulated("linode", tmp_path, speed=1) as cloud:
        cloud.environment = without_checkout(cloud.environment)
        yield cloud


def test_the_tarball_holds_what_users_need_and_no_more(repository, tarball):
    files = files_in(tarball)

    assert {name.split("/")[0] for name in files} == SHIPPED
    assert files - {"FILES.json", "MANIFEST.json"} == set(run("git", "ls-files", *SHIPPED, cwd=repository).split())


def test_a_plain_build_in_a_dirty_checkout_packs_no_credentials(repository, tmp_path):
    run("ansible-galaxy", "collection", "build", repository, cwd=tmp_path)

    (built,) = tmp_path.glob("*.tar.gz")
    assert not files_in(built) & set(STRAYS)


@pytest.mark.parametrize("way", ["tarball", "git"])
def test_an_installed_copy_runs_the_role(way, repository, tarball, cloud):
    install(tarball if way == "tarball" else f"git+file://{repository}", cloud.directory)

    playbook_run = cloud.play(launching(cloud))

    assert playbook_run.status == 0, playbook_run.output
    assert set(cloud.instances()) == {"web1", "web2"}


def test_the_role_runs_through_the_three_stages_of_ansible_runner(tarball, cloud):
    project = cloud.directory / "sent" / "project"
    project.mkdir(parents=True)
    install(tarball, project)
    (project / "site.yml").write_text(yaml.safe_dump(launching(cloud)))
    runner = tools("awx") / "ansible-runner"
    stages = f"'{runner}' transmit sent -p site.yml | '{runner}' worker | '{runner}' process received --ident job"

    run("bash", "-o", "pipefail", "-c", stages, cwd=cloud.directory, env=cloud.environment)

    artifacts = cloud.directory / "received/artifacts/job"
    assert (artifacts / "status").read_text() == "successful"
    assert set(cloud.instances()) == {"web1", "web2"}
    events = "".join(file.read_text() for file in (artifacts / "job_events").iterdir())
    assert all(held.ips[0] in events for held in cloud.instances().values())
    assert cloud.environment["LINODE_API_TOKEN"] not in events


def test_ansible_builder_finds_the_requirements_that_the_docs_declare(tarball, tmp_path):
    installed = install(tarball, tmp_path)
    introspect = (tools("awx") / "ansible-builder", "introspect", "collections")

    run(*introspect, "--write-pip=pip.txt", "--write-bindep=bindep.txt", cwd=tmp_path)

    fragments = "".join(file.read_text() for file in installed.glob("plugins/doc_fragments/*.py"))
    declared = {f"{name}>={version}" for name, version in re.findall(r"^  - (\S+) >= (\S+)$", fragments, re.MULTILINE)}
    assert len(declared) >= len(sites.SIMULATORS)
    assert declared <= set((tmp_path / "pip.txt").read_text().split())
    assert "openssh-clients [platform:rpm]" in (tmp_path / "bindep.txt").read_text()


def test_galaxy_would_import_it(tarball, tmp_path):
    programs = tools("importer")
    (tmp_path / "importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")  # `make lint` does that.
    environment = {**without_checkout(os.environ, programs), "GALAXY_IMPORTER_CONFIG": "importer.cfg"}

    output = run(programs / "python", "-m", "galaxy_importer.main", tarball, cwd=tmp_path, env=environment)

    assert not re.search("^(ERROR|WARNING)", output, re.MULTILINE), output
    contents = json.loads((tmp_path / "importer_result.json").read_text())["docs_blob"]["contents"]
    documented = {each["content_name"] for each in contents if each["doc_strings"] or each["readme_html"]}
    assert {"launch", "instances", "gce_instance", "linode_instance", "openstack_server"} <= documented


def test_the_reference_passes_the_lint_of_antsibull_docs(repository):
    programs = tools("docs")
    lint = ("lint-collection-docs", "--plugin-docs", "--skip-rstcheck", "--validate-collection-refs=self", ".")

    run(programs / "antsibull-docs", *lint, cwd=repository, env=without_checkout(os.environ, programs))


def test_module_defaults_reach_both_modules_of_an_action_group(simulator):
    simulator.ok("web1", deployment="shop")
    module = f"hardened.cloud.{simulator.profile.module}"
    defaults = {
        f"group/hardened.cloud.{simulator.profile.provider}": {"deployment": "shop", **simulator.profile.location}
    }
    tasks = ({"name": "read", f"{module}_info": {"all": True}}, {module: {"names": "web1", "state": "absent"}})

    playbook_run = simulator.play([on_localhost(*tasks, module_defaults=defaults)])

    assert [each["name"] for each in playbook_run.result("read")["instances"]] == ["web1"]
    assert not simulator.instances(), playbook_run.output


def test_every_step_of_the_demo_has_the_expected_result():
    output = run("make", "demo", cwd=ROOT)

    assert output.count("Over SSH, the hosts report their names: web1, web2, web3") == len(sites.SIMULATORS)
    assert "Every step had the expected result." in output
