"""ACTION OPTIONS NAME...: Linode's SDK used plainly, one instance at a time."""

from __future__ import annotations

import json
import os
import sys
import time

from linode_api4 import Instance, LinodeClient


def main(action: str, options: str, *names: str) -> None:
    shape = json.loads(options)
    client = LinodeClient(os.environ["LINODE_API_TOKEN"], base_url=os.environ["LINODE_API_URL"] + "v4")
    if action == "teardown":
        for instance in list(client.linode.instances()):
            if instance.label in names:
                instance.delete()
        return
    for name in names:
        instance = client.linode.instance_create(
            shape["type"], shape["region"], image=shape["image"], authorized_keys=shape["authorized_keys"], label=name
        )
        while client.load(Instance, instance.id).status != "running":
            time.sleep(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
