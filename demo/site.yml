---
- name: Launch the web servers
  hosts: localhost
  gather_facts: false
  vars_files:
    - clouds/{{ cloud }}.yml
  tasks:
    - name: Launch, and show the result even after a failure
      block:
        - name: Launch
          ansible.builtin.include_role:
            name: hardened.cloud.launch
          vars:
            launch_groups:
              - group: web
                names: "{{ names }}"
            launch_options: "{{ machine | combine({'open_ports': [{'port': launch_ssh_port, 'from': '127.0.0.0/8'}]}) }}"
            launch_authorize_key: true
            launch_private_key_file: id_ed25519
            launch_ssh_port: "{{ lookup('env', 'LAB_SSH_PORT') | int }}"
            launch_known_hosts_file: "{{ playbook_dir }}/known_hosts"
      always:
        - name: Show the result
          ansible.builtin.debug:
            var: launch_result

- name: Use the web servers
  hosts: web
  gather_facts: false
  tasks:
    - name: Ask each host its name
      ansible.builtin.raw: printenv LAB_INSTANCE_NAME
      changed_when: false
