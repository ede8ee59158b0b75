"""launch OPTIONS NAME...: servers with floating IPs through openstacksdk, a thread for each, with no checks."""

from __future__ import annotations

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import openstack


def main(options: str, *names: str) -> None:
    shape = json.loads(options)
    cloud = openstack.connect()
    image = cloud.image.find_image(shape["image"], ignore_missing=False)
    flavor = cloud.compute.find_flavor(shape["flavor"], ignore_missing=False)
    networks = {network.name: network.id for network in cloud.network.networks()}

    def launch(name: str) -> None:
        nics = [{"uuid": networks[shape["network"]]}]
        server = cloud.compute.create_server(name=name, image_id=image.id, flavor_id=flavor.id, networks=nics)
        cloud.compute.wait_for_server(server, wait=600)
        port = next(cloud.network.ports(device_id=server.id))
        cloud.network.create_ip(floating_network_id=networks["public"], port_id=port.id)

    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(launch, names))


if __name__ == "__main__":
    main(*sys.argv[2:])
