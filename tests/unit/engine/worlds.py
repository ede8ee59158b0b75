"""Generated clouds, what they hold beforehand, tasks and faults."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._ansible.options import (
    ACCESS,
    how_options_were_given,
    instance_spec,
    without_blanks,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import (
    Capabilities,
    Rate,
    Timing,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark, owner_key
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind, Status
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import Action
from ansible_collections.hardened.cloud.plugins.module_utils._engine.run import run_task
from ansible_collections.hardened.cloud.plugins.module_utils._names.rules import OPENSTACK
from support.results import Result, check_shape

from .memory_cloud import MemoryCloud, Server
from .memory_provider import FAULTS, MemoryProvider
from .virtual_time import VirtualRuntime

HANG_SECONDS = 3600
SPEC = instance_spec({}, {})
DEFAULTS = {name: option.get("default") for name, option in SPEC.items()}
NAMES = ("web1", "web10", "a+b", "{{ 7*7 }}")
VOLUMES = ({"name": "data", "size": 5, "keep": True}, {"name": "scratch", "size": 5, "keep": False})
# What a name can have behind it. The first ones stand in no task's way.
HARMLESS_PASTS = ("nothing", "bare", "whole", "stopped", "deleted by hand", "renamed", "volume moved")
PASTS = (*HARMLESS_PASTS, "never booted", "unmarked", "another deployment's")


@dataclass(frozen=True)
class Setting:
    pasts: Mapping[str, str]  # By name.
    address_timing: Timing = Timing.AFTER
    volume_timing: Timing = Timing.BESIDE
    duplicable: frozenset[Kind] = frozenset()
    has_operations: bool = False
    rates: Mapping[tuple[Action, Kind], Rate] = field(default_factory=dict)
    leaves_stopped: bool = False
    has_shared: bool = False
    firewall_can_be_source: bool = True
    placement_option: str = "zone"  # Or "location".
    lag: float = 0
    boot_seconds: float = 3
    latency: float = 0.05
    seed: int = 0


class World:
    def __init__(self, setting: Setting) -> None:
        random.seed(setting.seed)  # For the engine's jitter.
        self.setting = setting
        self.runtime = VirtualRuntime(setting.seed)
        self.cloud = MemoryCloud(self.runtime, setting.lag, setting.boot_seconds)
        self.foreign: set[str] = set()  # The ids that no task may touch.
        self._bystander = self._server("web", None)
        self.foreign |= {self._bystander, self.cloud.add_attachment(Kind.VOLUME, 5, None)}
        for name, past in setting.pasts.items():
            self._live_through(name, past)
        self.before = self.cloud.settle()

    def run(
        self,
        options: Mapping[str, Any],
        faults: Mapping[tuple[str, int], str] | None = None,
        check: bool = False,
        settle: bool = True,
    ) -> Result:
        setting = self.setting
        capabilities = Capabilities(
            rule=OPENSTACK,
            id_pattern=r"id[0-9]+",
            library="none",
            template_options=frozenset(
                {"address", "tags", "size", "image", "data_volumes", *ACCESS, setting.placement_option}
            ),
            **{f"{setting.placement_option}_option": setting.placement_option},
            firewall_can_be_source=setting.firewall_can_be_source,
            word_options=frozenset({"tags"}),
            timing={Kind.ADDRESS: setting.address_timing, Kind.VOLUME: setting.volume_timing},
            duplicable=setting.duplicable,
            rates=setting.rates,
        )
        self.provider = MemoryProvider(
            self.cloud,
            capabilities,
            setting.has_operations,
            setting.latency,
            faults or {},
            setting.leaves_stopped,
            setting.has_shared,
        )
        self.runtime.is_interrupted = False
        began = self.runtime.now()
        self.runtime.gives_up_at = began + HANG_SECONDS
        names = {} if options.keys() & {"names", "groups", "all", "expired"} else {"names": list(setting.pasts)}
        given = {**names, "api_timeout": 10, "timeout": 200, **options}
        params = {**DEFAULTS, **without_blanks(given, SPEC), **how_options_were_given(given, SPEC)}
        report = run_task(params, self.provider, self.runtime, check_mode=check)
        self.seconds, self.at_return, sent = self.runtime.now() - began, self.cloud.rows, len(self.provider.writes)
        assert self.seconds < HANG_SECONDS, "The task hung"
        self.runtime.run_stragglers()
        assert len(self.provider.writes) == sent, "A write left after the result"
        self.after = self.cloud.settle() if settle else self.cloud.rows
        result = Result(
            {**report.result, "failed": report.failed, "diff": report.diff, "warnings": report.warnings}, []
        )
        check_shape(result)
        return result

    def _server(self, name: str, mark: Mark | None, **fields: Any) -> str:
        server = Server(id=self.cloud.new_id(), name=name, mark=mark, **{"status": Status.RUNNING, **fields})
        return str(self.cloud.add(server).id)

    def _attachments(self, mark: Mark, *attached_to: str) -> set[str]:
        marks = [replace(mark, volume_name=each["name"], keep=each["keep"]) for each in VOLUMES]
        volumes = {self.cloud.add_attachment(Kind.VOLUME, 5, each, attached_to) for each in marks}
        return {self.cloud.add_attachment(Kind.ADDRESS, 0, mark, attached_to), *volumes}

    def _live_through(self, name: str, past: str) -> None:
        mark = Mark("default", run="earlier", owner=owner_key("", name))
        theirs = replace(mark, deployment="theirs")
        match past:
            case "bare":
                self._server(name, mark)
            case "whole":
                self._attachments(mark, self._server(name, mark))
            case "stopped":
                self._server(name, mark, status=Status.STOPPED)
            case "deleted by hand":
                self._attachments(mark)
            case "renamed":
                renamed = self._server(f"old {name}", mark)
                self.foreign |= {renamed, *self._attachments(mark, renamed)}
            case "volume moved":
                self._server(name, mark)
                self.foreign.add(
                    self.cloud.add_attachment(Kind.VOLUME, 5, replace(mark, volume_name="data"), (self._bystander,))
                )
            case "never booted":
                self._server(name, mark, status=Status.ERROR, never_booted=True)
            case "unmarked":
                self.foreign.add(self.cloud.add_attachment(Kind.VOLUME, 5, None, (self._server(name, None),)))
            case "another deployment's":
                server = self._server(name, theirs)
                self.foreign |= {server, *self._attachments(theirs, server)}


@st.composite
def worlds(draw: st.DrawFn, pasts: tuple[str, ...] = PASTS) -> Setting:
    duplicable = draw(st.frozensets(st.sampled_from(Kind)))
    # A duplicate must not get parts, so a cloud that can make duplicates puts none into the create request.
    timings = st.sampled_from([Timing.BESIDE, Timing.AFTER] if Kind.INSTANCE in duplicable else list(Timing))
    past = st.just("nothing") | st.sampled_from(pasts)
    return Setting(
        pasts=draw(st.dictionaries(st.sampled_from(NAMES), past, min_size=1, max_size=3)),
        address_timing=draw(timings),
        volume_timing=draw(timings),
        duplicable=duplicable,
        has_operations=draw(st.booleans()),
        rates=draw(st.sampled_from([{}, {(Action.CREATE, kind): Rate(1, 5) for kind in Kind}])),
        lag=draw(st.sampled_from([0, 2, 9.5])),
        boot_seconds=draw(st.sampled_from([0.1, 3, 20])),
        seed=draw(st.integers(0, 9)),
    )


launches = st.fixed_dictionaries(
    {
        "state": st.sampled_from(["present", "started", "stopped"]),
        "on_failure": st.sampled_from(["keep", "rollback", "rollback_all"]),
        "address": st.booleans(),
        "data_volumes": st.sampled_from([list(VOLUMES), [VOLUMES[0]], [VOLUMES[1]], []]),
        "tags": st.sampled_from([None, "blue"]),
        "adopt": st.booleans(),
        "recreate_failed": st.booleans(),
        "concurrency": st.sampled_from([16, 1]),
    }
)
teardowns = st.fixed_dictionaries({"state": st.just("absent"), "adopt": st.booleans(), "purge_volumes": st.booleans()})
tasks = st.one_of(launches, launches, teardowns)
requests = st.tuples(st.just("write"), st.integers(1, 8)) | st.tuples(st.just("read"), st.integers(1, 40))
fault_sets = st.dictionaries(requests, st.sampled_from(FAULTS), min_size=1, max_size=4)
