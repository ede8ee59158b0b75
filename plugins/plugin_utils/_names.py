# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Helpers for plugins that take values from Ansible's templating, or return values to it."""

from __future__ import annotations

from ansible import template
from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ..module_utils._names.errors import quote
from ..module_utils._names.rules import RULES, NameRule
from ..module_utils._names.suggest import did_you_mean


def unwrap(value: object) -> object:
    """Raises Ansible's own error for an undefined variable, and decrypts a vaulted one."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    # The class of a vaulted string was renamed in ansible-core 2.19.
    if type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return str(value)
    return value


def inert(text: str) -> str:
    """Returns the text in a form that Ansible never evaluates as a template."""
    plain = str.__str__(text)
    if hasattr(template, "trust_as_template"):  # Since 2.19, a plain str is never templated.
        return plain
    from ansible.utils.unsafe_proxy import AnsibleUnsafeText

    return AnsibleUnsafeText(plain)


def rule_of(provider: object, plugin: str) -> NameRule:
    provider = unwrap(provider)
    choices = ", ".join(RULES)
    if not isinstance(provider, str):
        raise AnsibleFilterError(f"{plugin} needs a provider, as in {plugin}('gce'). The providers are {choices}.")
    if provider not in RULES:
        closest = did_you_mean(provider, RULES)
        hint = f" Did you mean {quote(closest)}?" if closest else ""
        raise AnsibleFilterError(f"{plugin}: {quote(provider)} is not one of the providers {choices}.{hint}")
    return RULES[provider]
