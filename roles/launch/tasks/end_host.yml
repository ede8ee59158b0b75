---
- name: Fail
  ansible.builtin.fail:
    msg: "{{ launch_result.failed_hosts[inventory_hostname] }}"
  when: inventory_hostname in launch_result.failed_hosts

- name: End the play for a host that min_count can do without
  ansible.builtin.meta: end_host
  when: inventory_hostname in launch_result.shortfall | map(attribute='name')
