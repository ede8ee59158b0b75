---
# Ansible cannot repeat an include until a condition holds, and deeply nested includes exceed Python's recursion limit.
# So each pass doubles the number of calls: 1,000 batches nest ten includes, and few tasks are skipped at the end.
- name: Run the next batches
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ range([__launch_calls | int, __launch_provision.summary.pending | length + 1] | min) | list }}"
  loop_control:
    loop_var: __launch_batch

- name: Run the remaining batches
  ansible.builtin.include_tasks: batches.yml
  when: __launch_goes_on
