---
- name: Make the key if there is none, and read its public half
  hardened.cloud.role_key:
    settings: "{{ __launch_settings }}"
    except: "{{ __launch_set_aside | map(attribute='name') | list }}"
  register: __launch_keys_read

- name: Keep the keys
  ansible.builtin.set_fact:
    __launch_keys: "{{ __launch_keys_read }}"
    __launch_mistakes: "{{ [] if __launch_planned is defined else __launch_keys_read.mistakes }}"
    __launch_set_aside: "{{ __launch_set_aside + __launch_keys_read.mistakes | hardened.cloud.role_host_mistakes }}"
