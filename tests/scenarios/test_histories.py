"""One deployment goes through every kind of job in a random order, with faults, and with changes made by hand.

After each job, the cloud must hold what a simple model says. HISTORY_SEEDS=20 runs twenty histories on each simulator.
"""

from __future__ import annotations

import itertools
import json
import os
import random
from dataclasses import dataclass, replace

import pytest

from faults import access_oracle
from faults.scenarios import RULES, group_of, open_ports
from lab.faults import Fault
from support.profiles import PUBLIC_KEY

NAMES = ("web1", "web2", "web3", "web4")
KEYS = (PUBLIC_KEY, "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb3pVQ0nJ0m3mJmZ8o0X8mKq3w1o7o1v1m9yYpQk7Zr other")
FAULTS = ("dropped", "error_before", "error_after", "throttled", "refused", "killed", "killed_before")
JOBS = ("scale", "resize", "roll", "prune", "fall_back", "change_key", "change_rules", "tear_down")


@dataclass(frozen=True)
class Machine:
    size: str
    image: str
    place: str
    keys: frozenset[str]
    status: str = "running"


class History:
    def __init__(self, cloud, chance):
        self.cloud, self.chance, profile = cloud, chance, cloud.profile
        self.sizes = [profile.shape[profile.size_option], profile.other_size]
        self.images = [profile.shape[profile.image_option], profile.other_image]
        self.keys, self.rule_sets = list(KEYS), list(RULES)  # In these four lists, the task asks for the first entry.
        self.machines = {}
        self.rules = {}  # By group.
        # What must exist, by name and kind. The id is None until the cloud has shown it.
        self.ids = {}
        self.homes = {}  # By name, the place of its volume.
        self.loose = set()  # These names' volumes were detached by hand.
        self.wiped = set()  # The boot disks that must be gone.
        self.strangers = [cloud.operator.create_instance("web10"), cloud.operator.create_volume("web1-data")]

    def scale(self):
        self._launch({*self.machines, *self._some(NAMES)})

    def resize(self):
        self.sizes.reverse()
        self._launch(self._some(self.machines or NAMES), on_drift="update")

    def roll(self):
        self.images.reverse()
        self._launch(self._some(self.machines or NAMES), on_drift="replace")

    def change_key(self):
        self.keys.reverse()
        self.roll()  # Only a new boot disk gets the new key.

    def change_rules(self):
        self.rule_sets.reverse()
        self._launch(self._some(self.machines or NAMES))

    def prune(self):
        names = self._some(NAMES)
        self._launch(names, on_extra="delete", max_delete="100%", on_drift=self.chance.choice(("warn", "replace")))
        if {(self.machines[name].size, self.machines[name].image) for name in names} != {
            (self.sizes[0], self.images[0])
        }:
            return  # Drift that remains keeps the extras.
        groups = set(map(group_of, names))
        for name in (each for each in NAMES if each not in names and group_of(each) in groups):
            self._forget(name, "address")  # Also the address of an instance that was deleted by hand.

    def fall_back(self):
        first, second = self.cloud.profile.places
        self.cloud.operator.leave_room(first, 0)
        # A name that has its kept volume in the full place cannot come back for now.
        names = [name for name in NAMES if name in self.machines or self.homes.get(name) != first]
        if names:
            self._launch(names, free_place=second)
        self.cloud.operator.leave_room(first, None)

    def tear_down(self):
        names, purges = self._some(NAMES), self.chance.random() < 0.5
        self._run(names=names, state="absent", purge_volumes=purges)
        for name in names:
            self._forget(name, "address", *["volume"] * purges)

    def tear_down_all(self):
        self._run(all=True, state="absent", purge_volumes=True)
        for name in NAMES:
            self._forget(name, "address", "volume")

    def change_by_hand(self):
        name, change = self.chance.choice(sorted(self.machines)), self.chance.choice(("delete", "stop", "detach"))
        operator, instance = self.cloud.operator, self.cloud.instances()[name]
        print(f"By hand: {change} {name}")
        if change == "delete":
            operator.delete(instance)
            self._forget(name)
        elif change == "detach":
            [volume] = [each for each in self.cloud.held("volume") if each.id == self.ids[name, "volume"]]
            operator.move_volume(volume, None)
            self.loose.add(name)
        elif instance.status == "running":
            operator.stop(instance)
            self.machines[name] = replace(self.machines[name], status="stopped")

    def compare(self):
        held = self.cloud.held()
        assert [each for each in held if each in self.strangers] == self.strangers
        held = [each for each in held if each not in self.strangers]
        instances = {each.name: each for each in held if each.kind == "instance"}
        assert {name: self._describe(each) for name, each in instances.items()} == self.machines
        assert len(held) == len(instances) + sum(kind != "boot_disk" for _name, kind in self.ids)
        for (name, kind), known_id in self.ids.items():
            instance = instances.get(name)
            if kind == "boot_disk":
                assert instance.boot_disk == (known_id or instance.boot_disk), name
                assert instance.boot_disk not in self.wiped, name
                self.ids[name, kind] = instance.boot_disk
                continue
            holder = instance.id if instance and not (kind == "volume" and name in self.loose) else None
            found = [each.id for each in held if (each.kind, each.attached_to) == (kind, holder)]
            assert known_id in found if known_id else len(found) == 1, (name, kind)
            self.ids[name, kind] = known_id or found[0]
        for name, instance in instances.items():
            rules, access = self.rules[group_of(name)], self.cloud.operator.access(instance)
            assert list(access_oracle.differences(instance, access, rules, list(instances.values()))) == [], name

    def _describe(self, instance):
        lines = " ".join(line for _user, line in self.cloud.operator.access(instance).keys)
        keys = frozenset(key for key in KEYS if key.split()[1] in lines)
        return Machine(instance.size, instance.image, self.cloud.profile.place_of(instance), keys, instance.status)

    def _some(self, names):
        return sorted(self.chance.sample(sorted(names), self.chance.randint(1, len(names))))

    def _forget(self, name, *kinds):
        self.machines.pop(name, None)
        for kind in ("boot_disk", *kinds):
            self.ids.pop((name, kind), None)
        if "volume" in kinds:
            self.homes.pop(name, None)

    def _launch(self, names, free_place=None, **options):
        profile, size, image, key = self.cloud.profile, self.sizes[0], self.images[0], self.keys[0]
        rules = {group: RULES[self.rule_sets[0]][group] for group in sorted(map(group_of, names))}
        groups = [
            {"group": group, "names": sorted(n for n in names if group_of(n) == group), "open_ports": open_ports(each)}
            for group, each in rules.items()
        ]
        options |= {profile.size_option: size, profile.image_option: image, **profile.address}
        self._run(groups=groups, authorized_keys=key, data_volumes=[{"name": "data", "size": 10}], **options)
        self.rules.update(rules)
        self.loose -= set(names)
        for name in names:
            place = self.homes.setdefault(name, free_place or profile.places[0])
            machine = self.machines.get(name) or Machine(size, image, place, frozenset([key]))
            if options.get("on_drift") in ("update", "replace"):
                machine = replace(machine, size=size)
            if options.get("on_drift") == "replace" and machine.image != image:
                machine = replace(machine, image=image, keys=frozenset([key]))
                self.wiped.add(self.ids.pop((name, "boot_disk")))
            self.machines[name] = machine
            for kind in ("boot_disk", "address", "volume"):
                self.ids.setdefault((name, kind), None)

    def _run(self, **options):
        """Half of the tasks meet a fault. If that ends the task, a rerun must finish the job."""
        cloud, profile = self.cloud, self.cloud.profile
        options |= {"deployment": "shop", profile.placement_option: list(profile.places)}
        kind, number = self.chance.choice(FAULTS), self.chance.choice((1, 1, 2, 3, 5))
        has_fault, writes = self.chance.random() < 0.5, itertools.count(1)
        print(json.dumps(options), f"{kind} at write {number}" if has_fault else "")

        def is_due(request):
            return has_fault and cloud.backend.is_write(request) and next(writes) == number

        def kill():
            module.process.kill()

        fault = Fault(kind, cloud.gateway, is_due, kill_client=kill)
        cloud.gateway.interceptors.append(fault)
        module = cloud.start(**options)
        output, errors = module.finish()
        cloud.gateway.interceptors.clear()
        assert "Traceback" not in errors, errors
        if not output or json.loads(output).get("failed"):
            assert fault.hit, json.loads(output)["msg"]
            assert kind in ("refused", "killed", "killed_before"), json.loads(output)["msg"]
            cloud.backend.settings.skipped += 1  # No rerun starts sooner.
            cloud.ok(**options)
        cloud.backend.settings.skipped += 60  # The next job comes after the rate limits have recovered.


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORY_SEEDS", "1"))))
def test_the_cloud_follows_the_model(bare, seed):
    chance = random.Random(f"{bare.profile.provider} {seed}")
    history = History(bare, chance)

    for job in ("scale", *chance.sample(JOBS, len(JOBS)), "tear_down_all"):
        if history.machines and chance.random() < 0.4:
            history.change_by_hand()
        print(f"Job: {job}")
        getattr(history, job)()
        history.compare()

    assert (bare.held(), bare.operator.shared()) == (history.strangers, [])
