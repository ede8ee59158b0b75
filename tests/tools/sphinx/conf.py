"""Sphinx's settings for `make docs`."""

from __future__ import annotations

project = html_title = html_short_title = "hardened.cloud"
extensions = ["sphinx_antsibull_ext"]
html_theme = "sphinx_ansible_theme"
pygments_style = "ansible"
highlight_language = "YAML+Jinja"
html_show_copyright = html_show_sphinx = html_copy_source = False
# The pages refer to labels in Ansible's own manual, which only a download would resolve.
suppress_warnings = ["ref.ref"]
