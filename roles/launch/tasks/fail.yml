---
# Before 2.19, Ansible prints a failure's message on one line, with its line breaks escaped.
- name: Show the errors
  ansible.builtin.debug:
    msg: "{{ launch_result.msg.splitlines() }}"
  when:
    - ansible_version.full is version('2.19', '<')
    - inventory_hostname == __launch_first_host

# The hosts of the play share one result, so only the first shows the whole message.
- name: Fail
  ansible.builtin.fail:
    msg: "{{ launch_result.msg if inventory_hostname == __launch_first_host else launch_result.msg.splitlines()[0] }}"
