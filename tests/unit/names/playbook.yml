---
# What only a real ansible-core can show. The test writes the plugins' EXAMPLES, and the manual's, to the examples file.
- name: Use the name plugins
  hosts: localhost
  gather_facts: false
  vars:
    pair: [a, b]
    hostile: !unsafe "{{ 7*7 }}, {% if 1 %}x{% endif %}"
    vaulted: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      39343335356566303762643262303136646366393862636265303335376133336464376661656563
      6364666531303337333930393566623362303533633062640a616236626265356531343538363463
      62333332616465633438323837323732343239643963366666376537343137386466376566393465
      3339666164613931350a306461323462303830613733336437346536663538306166343836316231
      3936
  tasks:
    - name: Run the examples
      ansible.builtin.include_tasks: "{{ examples }}"

    - name: Keep results, which older cores would template again on use
      ansible.builtin.set_fact:
        split: "{{ hostile | hardened.cloud.names }}"
        assembled: "{{ ('{' ~ '{ 7*7 }' ~ '}') | hardened.cloud.names }}"
        left_alone: "{{ ('{' ~ '{ 7*7 }' ~ '}') | hardened.cloud.safe_name('openstack') }}"

    - name: Text stays text
      ansible.builtin.assert:
        that:
          - split | map('length') | list == [9, 22]
          - assembled[0] | length == 9
          - left_alone | length == 9

    - name: Every core gives the same names
      ansible.builtin.assert:
        that:
          - with_omit | hardened.cloud.names == ['a']
          - with_omit | join(',') | hardened.cloud.names == ['a']
          - omit_in_text | hardened.cloud.names == pair
          - with_blank | hardened.cloud.names == pair
          - with_more | hardened.cloud.names == ['a', 'b', 'c']
          - with_quoted | hardened.cloud.names == ['a', 'b', 'c']
          - with_literal | hardened.cloud.names == ['a,b']
          - dict(a=1, b=2).keys() | hardened.cloud.names == pair
          - pair | map('lower') | hardened.cloud.names == pair
          - vaulted | hardened.cloud.names == pair
          - "[vaulted] | hardened.cloud.names == pair"
          - vaulted is hardened.cloud.valid_name('openstack')
          - 123 is not hardened.cloud.valid_name('openstack')
          - lazy | default('unset') == 'unset'
      vars:
        with_omit: [a, "{{ missing | default(omit) }}"]
        omit_in_text: "a{{ omit }},{{ omit }},b"
        with_blank: "{{ pair }} "
        with_more: "{{ pair }},c"
        with_quoted: "{{ pair }},'c'"
        with_literal: "{{ [{'literal': 'a,b'}] }} "
        lazy: "{{ missing | hardened.cloud.names }}"

    - name: Each error names its cause
      ansible.builtin.include_tasks: expect_error.yml
      loop:
        - {case: names, error: "'missing' is undefined"}
        - {case: nested, error: "'missing' is undefined"}
        - {case: literal, error: "'missing' is undefined"}
        - {case: safe_name, error: "'missing' is undefined"}
        - {case: valid_name, error: "'missing' is undefined"}
        - {case: provider, error: "'missing' is undefined"}
        - {case: semicolon, error: has a semicolon}
        - {case: wrong_provider, error: "Did you mean 'gce'"}
        - {case: no_provider, error: needs a provider}
        - {case: safe_list, error: "takes text, not a list"}
        - {case: valid_list, error: "takes one name, not a list"}
      vars:
        case_names: "{{ missing | hardened.cloud.names }}"
        case_nested: "{{ ['a', [missing]] | hardened.cloud.names }}"
        case_literal: "{{ {'literal': missing} | hardened.cloud.names }}"
        case_safe_name: "{{ missing | hardened.cloud.safe_name('gce') }}"
        case_valid_name: "{{ missing is hardened.cloud.valid_name('gce') }}"
        case_provider: "{{ 'a' is hardened.cloud.valid_name(missing) }}"
        case_semicolon: "{{ 'a;b' | hardened.cloud.names }}"
        case_wrong_provider: "{{ 'a' | hardened.cloud.safe_name('GCE') }}"
        case_no_provider: "{{ 'a' | hardened.cloud.safe_name }}"
        case_safe_list: "{{ pair | hardened.cloud.safe_name('gce') }}"
        case_valid_list: "{{ pair is hardened.cloud.valid_name('gce') }}"
