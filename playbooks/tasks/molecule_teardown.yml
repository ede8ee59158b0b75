---
- name: Tear down, and go on with the other clouds after a failure
  block:
    - name: Delete the run's deployment
      ansible.builtin.include_role:
        name: hardened.cloud.launch
      vars:
        launch_provider: "{{ __molecule_places[__molecule_number][0] }}"
        launch_state: absent
        launch_options: "{{ __molecule_places[__molecule_number][1]
          | combine({'deployment': 'molecule-' ~ __molecule_run, 'all': true, 'purge_volumes': true}) }}"
  rescue:
    - name: Keep the message
      ansible.builtin.set_fact:
        __molecule_failures: "{{ __molecule_failures + [ansible_failed_result.msg] }}"
