---
- name: Run gce_instance
  delegate_to: localhost
  hardened.cloud.gce_instance: # noqa: args[module]
    names: "{{ launch_names }}"
    groups: "{{ launch_groups }}"
    _role_options: ["{{ launch_options }}", "{{ __launch_step_options }}"]
    _role: "{{ __launch_for_action }}"
  register: __launch_module_result
  failed_when: false
  ignore_unreachable: true
