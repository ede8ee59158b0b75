"""Image v2."""

from __future__ import annotations

import csv
import hashlib
from http import HTTPStatus

from ..history import Row
from ..wire import Response
from .api import ApiError, Call, Service, find, is_true, route

_MISSING = "No image found with ID {}"
_NOT_FILTERS = {"limit", "marker", "sort", "sort_key", "sort_dir", "member_status", "os_hidden"}


class Glance(Service):
    prefix = "/image"
    max_page = 25

    def error(self, error: ApiError) -> Response:
        title = HTTPStatus(error.status).phrase
        fault = {"message": f"{error.message}<br /><br />\n\n\n", "code": f"{error.status} {title}", "title": title}
        return Response.of(error.status, fault)

    @route("GET", "(?:/versions)?", public=True)
    def versions(self, call: Call) -> Response:
        links = [{"rel": "self", "href": self.url(call, "/v2/")}]
        return Response.of(300, {"versions": [{"id": "v2.17", "status": "CURRENT", "links": links}]})

    @route("GET", "/v2/images")
    def index(self, call: Call) -> Response:
        hidden = is_true(call.param("os_hidden"))
        rows = [image for image in self.state.images.rows() if image["os_hidden"] == hidden]
        if "visibility" not in call.query:
            rows = [row for row in rows if row["visibility"] != "community" or row["owner"] == call.user.project_id]
        for name in call.query.keys() - _NOT_FILTERS:
            value = call.query[name][-1]
            if (name, value) != ("visibility", "all"):
                wanted = next(csv.reader([value[3:]]), []) if value.startswith("in:") else [value]
                rows = [image for image in rows if image.get(name) in wanted]
        rows, query = self.page(call, rows, self.newest_first)
        document = {"images": rows, "first": "/v2/images", "schema": "/v2/schemas/images"}
        return Response.of(200, {**document, "next": f"/v2/images?{query}"} if query else document)

    @route("GET", "/v2/images/{}")
    def show(self, call: Call, image_id: str) -> Response:
        return Response.of(200, find(self.state.images, image_id, _MISSING))

    @route("POST", "/v2/images")
    def create(self, call: Call) -> Response:
        if call.body.get("visibility") == "public":
            call.require_admin("publicize_image")
        image_id = self.state.new_id()
        image: Row = {
            **dict.fromkeys(("name", "disk_format", "container_format", "size", "virtual_size", "checksum")),
            **dict.fromkeys(("os_hash_algo", "os_hash_value")),
            **dict.fromkeys(("created_at", "updated_at"), self.state.timestamp()),
            "visibility": "shared",
            "protected": False,
            "os_hidden": False,
            "min_ram": 0,
            "min_disk": 0,
            "tags": [],
            **call.body,
            "id": image_id,
            "status": "queued",
            "owner": call.user.project_id,
            "self": f"/v2/images/{image_id}",
            "file": f"/v2/images/{image_id}/file",
            "schema": "/v2/schemas/image",
        }
        return Response.of(201, self.state.images.put(image_id, image))

    @route("PUT", "/v2/images/{}/file")
    def upload(self, call: Call, image_id: str) -> Response:
        find(self.state.images, image_id, _MISSING)
        data, size = call.request.body, len(call.request.body)
        digests = {
            "checksum": hashlib.md5(data, usedforsecurity=False).hexdigest(),
            "os_hash_algo": "sha512",
            "os_hash_value": hashlib.sha512(data).hexdigest(),
        }
        self.state.images.change(image_id, status="active", size=size, virtual_size=size, **digests)
        return Response(204)

    @route("POST", "/v2/images/{}/actions/(deactivate|reactivate)")
    def set_active(self, call: Call, image_id: str, action: str) -> Response:
        find(self.state.images, image_id, _MISSING)
        self.state.images.change(image_id, status="active" if action == "reactivate" else "deactivated")
        return Response(204)

    @route("DELETE", "/v2/images/{}")
    def delete(self, call: Call, image_id: str) -> Response:
        if find(self.state.images, image_id, _MISSING)["owner"] != call.user.project_id:
            call.require_admin("delete_image")
        self.state.images.remove(image_id)
        return Response(204)
