---
- name: Provoke the error
  ansible.builtin.debug:
    msg: "{{ lookup('ansible.builtin.vars', 'case_' ~ item.case) }}"
  register: provoked
  ignore_errors: true

- name: Check its message
  ansible.builtin.assert:
    that:
      - provoked is failed
      - item.error in provoked.msg
