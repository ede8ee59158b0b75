# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Combines a task's connection options with the settings in clouds.yaml or in OS_ variables.

openstacksdk merges the two key by key, so an inherited project_id would win over the task's project_name. Here, an
option replaces every inherited setting for the same thing.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from ..._engine.model.errors import CloudError, Code, ErrorDetail

Settings = dict[str, Any]

SDK_NAMES = {"validate_certs": "verify", "ca_cert": "cacert", "client_cert": "cert", "client_key": "key"}
ALIASES = {
    "tenant_id": "project_id",
    "tenant_name": "project_name",
    "user_name": "username",
    "auth_token": "token",
    "auth_plugin": "auth_type",
    "endpoint_type": "interface",
}
PROJECT, PROJECT_DOMAIN = ("project_id", "project_name"), ("project_domain_id", "project_domain_name")
USER, USER_DOMAIN = ("user_id", "username"), ("user_domain_id", "user_domain_name")
DOMAIN, DEFAULT_DOMAIN = ("domain_id", "domain_name"), ("default_domain_id", "default_domain_name")
SCOPE = (*PROJECT, "trust_id", "system_scope")
CREDENTIAL = ("application_credential_id", "application_credential_name")
# If a task gives one key of a group, it inherits none of the others.
GROUPS = (SCOPE, PROJECT_DOMAIN, USER, USER_DOMAIN, DOMAIN, DEFAULT_DOMAIN, CREDENTIAL, ("verify", "insecure"))
APPLICATION = "v3applicationcredential"
# The keys of each authentication method, by its auth_type.
METHODS = {APPLICATION: (*CREDENTIAL, "application_credential_secret"), "password": ("password",), "token": ("token",)}
SHARED_KEYS = ("auth_url", *SCOPE, *PROJECT_DOMAIN, *USER, *USER_DOMAIN, *DOMAIN, *DEFAULT_DOMAIN)
TRIMMED_KEYS = (*SHARED_KEYS, *CREDENTIAL, "cloud", "region_name", "auth_type")  # A password may end in a space.


def load_config(params: Mapping[str, Any]) -> tuple[Any, Settings]:
    """Returns the SDK's CloudRegion, and the settings that the task itself gave, for `check_login`."""
    from openstack.config import OpenStackConfig

    cloud = params.get("cloud")
    options = {
        SDK_NAMES.get(key, key): params.get(key)
        for key in ("auth", "auth_type", "region_name", "interface", *SDK_NAMES)
    }
    layers = [_normalized(cloud if isinstance(cloud, Mapping) else {"cloud": cloud}), _normalized(options)]
    named: Settings = {}
    for layer in layers:
        given = _values(layer)
        named = {key: value for key, value in named.items() if key not in _replaced_by(given)} | given

    class Loader(OpenStackConfig):
        def magic_fixes(self, config: Settings) -> Settings:
            """The SDK calls this when it has read the inherited settings, and before it interprets them."""
            for layer in layers:
                _override(config, layer)
            _drop_what_the_credential_decides(config, named)
            return super().magic_fixes(config)

    loader = Loader(app_name="hardened.cloud")
    name, region = named.get("cloud") or loader.default_cloud, named.get("region_name", "")
    entry = loader.cloud_config["clouds"].get(name) or {}
    if region and isinstance(entry.get("region_name"), str) and region not in entry["region_name"].split(","):
        _drop_endpoints(entry)
        entry["region_name"] = region  # The SDK would refuse any region but the inherited one.
    return loader.get_one(name, region_name=region, profile=named.get("profile")), named


def check_login(access: Any, named: Settings, auth_type: str) -> None:
    """Raises if the login is for another project or user than the task named, as an application credential can be."""
    # The SDK ignores a name that is given together with an id, so a renamed project still works.
    keys: tuple[str, ...] = ("project_id",) if "project_id" in named else ("project_name", *PROJECT_DOMAIN)
    if _method_of(auth_type) in (APPLICATION, "token"):  # A federated login may rightly report another user name.
        keys += ("user_id",) if "user_id" in named else ("username",)
    for key in keys:
        if key in named and str(named[key]).casefold() != str(actual := getattr(access, key)).casefold():
            message = f"The task gives {key} {str(named[key])!r}, but its credentials are for {key} {actual!r}."
            hint = (
                "Correct the task, or give it other credentials. An application credential works only for the user "
                "and the project that it was created for."
            )
            raise CloudError(ErrorDetail(Code.AUTH, message, hint))


def _override(config: Settings, layer: Settings) -> None:
    """Applies one layer of the task's settings to `config`."""
    given, inherited = _values(layer), _values(config)
    replaced = _replaced_by(given)
    if given.keys() & CREDENTIAL:  # An application credential brings its own project.
        replaced.update(SCOPE, PROJECT_DOMAIN)
    for (id_key, name_key), domain in ((PROJECT, PROJECT_DOMAIN), (USER, USER_DOMAIN)):
        if id_key in given or name_key not in inherited:
            continue
        if given.keys() & domain or (given.keys() & DOMAIN and domain is PROJECT_DOMAIN):
            replaced.add(id_key)  # An id is valid in one domain only, so the name is looked up again.
        elif given.get(name_key) == inherited[name_key] and not inherited.keys() & {*domain, *DOMAIN, *DEFAULT_DOMAIN}:
            replaced.discard(id_key)  # The task repeats the name, which cannot be looked up without a domain.
    if len({urlsplit(each["auth_url"]).netloc for each in (given, inherited) if "auth_url" in each}) > 1:
        _drop_endpoints(config)
    _drop(config, replaced - {"auth_type"})
    _choose_auth_type(config, given, str(inherited.get("auth_type")))
    config.update({key: value for key, value in layer.items() if key not in ("auth", "cloud") and value != ""})
    config["auth"].update(layer.get("auth", {}))
    if given.keys() & {*PROJECT_DOMAIN, *USER_DOMAIN, *DOMAIN}:
        _expand_domains(config)


def _replaced_by(given: Settings) -> set[str]:
    replaced = set(given).union(*(group for group in GROUPS if given.keys() & group))
    if given.keys() & DOMAIN:
        replaced.update(PROJECT_DOMAIN, USER_DOMAIN if given.keys() & USER else ())
    return replaced


def _choose_auth_type(config: Settings, given: Settings, inherited_type: str) -> None:
    """A password, a token or an application credential in the task replaces an inherited one of the other two."""
    methods = [method for method, keys in METHODS.items() if given.keys() & keys]
    if "auth_type" in given:
        auth_type = given["auth_type"]
    elif methods:
        keeps_type = _method_of(inherited_type) in methods or inherited_type == "v3multifactor"
        auth_type = inherited_type if keeps_type else methods[0]
    else:
        return
    _drop(config, ["auth_type"])
    config["auth_type"] = auth_type
    if method := _method_of(auth_type):
        _drop(config, [key for other, keys in METHODS.items() if other != method for key in keys])
        if method != _method_of(inherited_type) and auth_type in METHODS:  # The plugin refuses unknown keys.
            _drop(config, set(map(_canonical, config["auth"])) - {*SHARED_KEYS, *METHODS[method]})


def _drop_what_the_credential_decides(config: Settings, named: Settings) -> None:
    """A token has its own user, and an application credential its own project. `check_login` compares them instead."""
    values = _values(config)
    method = _method_of(str(values.get("auth_type")))
    if method == "token" or (method == APPLICATION and "application_credential_id" in values):
        _drop(config, (*USER, *USER_DOMAIN))
    if method == APPLICATION and named.keys() & {*PROJECT, *CREDENTIAL}:
        _expand_domains(config)
        _drop(config, (*PROJECT, *PROJECT_DOMAIN, *DOMAIN))


def _expand_domains(config: Settings) -> None:
    """Spells out the two domains. Otherwise the SDK would prefer a general domain's id to a specific domain's name."""
    values = _values(config)
    general = [pair for pair in (DOMAIN, DEFAULT_DOMAIN) if values.keys() & pair]
    if not general or not values.keys() & {*SCOPE, *CREDENTIAL}:
        return
    _drop(config, (*DOMAIN, *DEFAULT_DOMAIN))
    for specific in (PROJECT_DOMAIN, USER_DOMAIN):
        if not values.keys() & specific:
            config["auth"].update(
                {new: values[old] for new, old in zip(specific, general[0], strict=True) if old in values}
            )


def _method_of(auth_type: str) -> str | None:
    """The key of METHODS for an auth_type. For example, v3oidcpassword takes a password too."""
    if auth_type in ("token", "v2token", "v3token", "admin_token", "token_endpoint"):
        return "token"
    return next((method for method in (APPLICATION, "password") if auth_type.endswith(method)), None)


def _drop_endpoints(config: Settings) -> None:
    """Forgets where the services of another cloud or region are."""
    suffixes = ("_endpoint_override", "_endpoint", "_region_name")
    services = ("compute", "image", "network", "block_storage", "volume")
    _drop(config, ["endpoint_override", *(service + suffix for service in services for suffix in suffixes)])


def _drop(config: Settings, keys: Collection[str]) -> None:
    for section in (config, config.get("auth", {})):
        for key in [key for key in section if _canonical(key) in keys]:
            del section[key]


def _values(config: Settings) -> Settings:
    """The settings that are not blank, in one flat mapping. The SDK takes login keys inside `auth` or beside it."""
    items = (*config.items(), *config.get("auth", {}).items())
    return {_canonical(key): value for key, value in items if key != "auth" and value not in (None, "")}


def _normalized(layer: Mapping[str, Any]) -> Settings:
    settings = {_canonical(key): value for key, value in layer.items() if value is not None}
    for key, value in settings.items():
        if key == "auth":
            settings[key] = _normalized(value)
        elif key in TRIMMED_KEYS and isinstance(value, str):
            settings[key] = value.strip()
    return settings


def _canonical(key: str) -> str:
    key = key.replace("-", "_").removeprefix("os_")
    return ALIASES.get(key, key)
