"""The report. It quotes no request body, console or record of the cloud, and masks what identifies the account."""

from __future__ import annotations

import contextlib
import ipaddress
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from .facts import observations
from .life import Life, Step

SDKS = {"gce": "google-api-python-client", "linode": "linode-api4", "openstack": "openstacksdk"}
_PRIVATE_VARIABLE = re.compile(r"(OS|GCP|GOOGLE|CLOUDSDK|LINODE)_.*(TOKEN|PASS|SECRET|KEY|CONTENTS|USER|PROJECT).*")
_MASKS = {
    r"\b[a-z]+://[^/\s'\"]+": "<endpoint>",
    r"(?<=host=')[^']+": "<endpoint>",
    r"[\w.+-]+@[\w-]+(\.[\w-]+)+": "<email>",
    r"\b[0-9a-f]{32}\b|(?<=projects/)[0-9]+": "<id>",  # An OpenStack project or user, or a GCE project's number.
    r"\b[0-9]{1,3}(\.[0-9]{1,3}){3}\b": "<address>",
}


def report(life: Life, environment: Mapping[str, str]) -> str:
    return masked("\n".join(_lines(life)) + "\n", life.settings.account, environment)


def masked(text: str, account: str, environment: Mapping[str, str]) -> str:
    """The modules have already masked the credentials that they know of."""
    private = {value.strip(): "<hidden>" for name, value in environment.items() if _PRIVATE_VARIABLE.fullmatch(name)}
    private[environment.get("HOME", "").rstrip("/")] = "~"
    # A long value goes first, because a mask for a part of it would leave the rest.
    for value in sorted((each for each in private if len(each) >= 8), key=len, reverse=True):
        text = text.replace(value, private.pop(value))
    for pattern, mask in _MASKS.items():
        text = re.sub(pattern, mask, text)
    for value, mask in {**private, account: "<account>"}.items():
        text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", mask, text) if value else text
    return re.sub(r"[0-9a-fA-F]*:[0-9a-fA-F:]*:[0-9a-fA-F]*", _without_ipv6, text)


def verdict(life: Life) -> str:
    if life.may_have_resources:
        return (
            f"THE CLEAN-UP FAILED, and you may still be billed. Run {life.settings.cloud.module} with "
            f"`state: absent`, `all: true`, `purge_volumes: true` and `deployment: {life.settings.deployment}`."
        )
    failed = [step.name for step in life.steps.values() if step.problem]
    outcome = f"These steps failed: {', '.join(failed)}." if failed else "Every step passed."
    if life.unmarked_resources:
        return " ".join([outcome, "THE CLEAN-UP MAY HAVE MISSED SOMETHING.", *life.unmarked_resources])
    return f"{outcome} Nothing is left in the account."


def _lines(life: Life) -> Iterator[str]:
    settings = life.settings
    versions = [f"{name} {metadata.version(name)}" for name in ("ansible-core", SDKS[settings.provider])]
    yield from (f"# `make live` on {settings.provider}", "", verdict(life), "")
    yield f"- Commit {_commit()}, Python {platform.python_version()}, {', '.join(versions)}"
    yield f"- Options: {', '.join(f'`{key}: {value}`' for key, value in settings.options.items())}"
    yield from ("", "| Step | Result | Seconds | Requests |", "|---|---|---|---|")
    for step in life.steps.values():
        count = len(step.tasks[0].get("requests", ())) if step.tasks else 0
        yield f"| {step.name} | {'failed' if step.problem else 'passed'} | {step.seconds:.0f} | {count} |"
    yield from ("", "| Fact | Observed |", "|---|---|")
    yield from (f"| {fact} | {answer} |" for fact, answer in observations(life))
    for step in life.steps.values():
        if details := list(_details(step)):
            yield from ("", f"## {step.name}", "", *(f"    {line}" for each in details for line in each.splitlines()))


def _details(step: Step) -> Iterator[str]:
    if step.problem:
        yield step.problem
    for task in step.tasks:
        for error in task.get("errors", ()):
            yield f"Error {error['code']} in {error['step']}, request {error['request_id']}: {error['message']}"
        if isinstance(task.get("exception"), str):
            yield task["exception"]
    yield from (f"Warning: {text}" for text in step.warnings)
    requests = Counter(
        f"{each['method']} {each['path']} -> {each['status'] or 'no reply'}"
        for task in step.tasks
        for each in task.get("requests", ())
        if (each["method"] != "GET" and not each["path"].endswith("/auth/tokens")) or (each["status"] or 500) >= 400
    )
    yield from (text if count == 1 else f"{text} ({count} times)" for text, count in requests.items())


def _without_ipv6(match: re.Match[str]) -> str:
    with contextlib.suppress(ValueError):
        ipaddress.IPv6Address(match[0])
        return "<address>"
    return match[0]


def _commit() -> str:
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return "unknown"
