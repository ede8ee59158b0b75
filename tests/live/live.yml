---
- name: Try the collection on a real account
  hosts: localhost
  gather_facts: false
  vars:
    provider: "{{ lookup('ansible.builtin.env', 'LIVE_PROVIDER') }}"
    account: "{{ lookup('ansible.builtin.env', 'LIVE_ACCOUNT') }}"
    instance: "{{ lookup('ansible.builtin.env', 'LIVE_NAME') }}"
    options_file: "{{ lookup('ansible.builtin.env', 'LIVE_OPTIONS') }}"
    smallest:
      gce: {zone: us-central1-a, machine_type: e2-micro, image_family: debian-12, image_project: debian-cloud}
      linode: {region: us-east, type: g6-nanode-1, image: linode/debian12, root_pass: "{{ password }}"}
      openstack: {}
    password: "{{ lookup('ansible.builtin.password', '/dev/null', length=40) }}"
    named:
      gce: {project: "{{ account }}"}
      linode: {}
      openstack: {cloud: "{{ account }}"}
    own_options: "{{ (lookup('ansible.builtin.file', options_file) | from_yaml) if options_file else {} }}"
    launch_provider: "{{ provider }}"
    launch_names: "{{ instance }}"
    launch_wait_for: none
    launch_options: "{{ smallest[provider] | combine(own_options, named[provider], {'deployment': instance}) }}"
  tasks:
    - name: See that the Linode token is the named user's
      tags: account
      when: provider == 'linode'
      vars:
        url: "{{ own_options.api_url | default(lookup('ansible.builtin.env', 'LINODE_API_URL'), true) }}"
        tokens: "{{ query('ansible.builtin.env', 'LINODE_API_TOKEN', 'LINODE_TOKEN', 'LINODE_ACCESS_TOKEN') }}"
        token: "{{ ([own_options.api_token | default('')] + tokens) | select | first | default('') }}"
      block:
        - name: See that there is a token
          ansible.builtin.assert:
            that: token != ''
            fail_msg: Set LINODE_API_TOKEN.
            quiet: true

        - name: Ask whose token it is
          ansible.builtin.uri:
            url: "{{ url | default('https://api.linode.com', true) | regex_replace('/(v4(beta)?/?)?$', '') }}/v4/profile"
            headers:
              Authorization: Bearer {{ token }}
          register: profile
          no_log: true

        - name: Compare the names
          ansible.builtin.assert:
            that: profile.json.username == account
            fail_msg: The token is {{ profile.json.username }}'s, not {{ account }}'s.

    - name: Launch, and launch again
      tags: launch
      block:
        - name: Launch
          ansible.builtin.import_role:
            name: hardened.cloud.launch

        - name: See that it was created
          ansible.builtin.assert:
            that: launch_result.summary.created == [instance]

        - name: Rerun
          ansible.builtin.import_role:
            name: hardened.cloud.launch

        - name: See that nothing changed
          ansible.builtin.assert:
            that: launch_result.summary.unchanged == [instance]

    - name: Tear down
      tags: teardown
      ansible.builtin.import_role:
        name: hardened.cloud.launch
      vars:
        launch_state: absent
        launch_options: >-
          {{ smallest[provider] | combine(own_options, named[provider], {'deployment': instance, 'purge_volumes': true}) }}
