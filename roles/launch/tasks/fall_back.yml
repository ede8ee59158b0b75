---
# An inventory often sets one Python for all hosts, with no thought of localhost. No request was sent yet.
- name: Warn that the chosen Python cannot be used
  ansible.builtin.debug:
    msg: "{{ __launch_python }} lacks the cloud's SDK, so the launch role tries {{ ansible_playbook_python }}."

- name: Switch to Ansible's own Python
  ansible.builtin.set_fact:
    __launch_python: "{{ ansible_playbook_python }}"

- name: Provision again
  ansible.builtin.include_tasks: providers/{{ launch_provider }}.yml
