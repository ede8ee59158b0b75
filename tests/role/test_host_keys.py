"""Forgetting a replaced host's key leaves every other line of the file as it was."""

from __future__ import annotations

from ansible_collections.hardened.cloud.plugins.plugin_utils._role.host_keys import forget_host_keys

HOST = {"name": "web", "address": None, "host_key_alias": "gce-12"}
OTHERS = b"# gce-12\n\ngce-123 ssh-ed25519 A\n@cert-authority * ssh-ed25519 B\n|1|damaged\n\xff\r\ngce-1 ssh-ed25519 C"


def test_only_the_keys_of_the_alias_go_and_a_link_stays_a_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"gce-12 ssh-ed25519 D\ngce-12,192.0.2.1 ssh-rsa E\n" + OTHERS)
    link.symlink_to(real)

    for file in ("link", "missing"):
        assert forget_host_keys([{**HOST, "known_hosts_file": file}], str(tmp_path)) == []

    assert (real.read_bytes(), link.is_symlink(), sorted(tmp_path.iterdir())) == (OTHERS, True, [link, real])


def test_settings_that_ssh_rejects_give_a_warning(tmp_path):
    warnings = forget_host_keys([{**HOST, "ssh_common_args": "-F none -o Colour=blue"}], str(tmp_path))

    assert warnings == ["The old host key of web (alias gce-12) could not be removed: ssh rejects its settings."]
