name: Shared curve
description: Contribute your anonymous failure counts
labels: [curve]
body:
  - type: textarea
    id: curve
    attributes:
      label: Output of ballast share
      description: Counts only, with no project, path, prompt, id, time, dollar figure or private model name.
      render: json
    validations:
      required: true
  - type: textarea
    id: work
    attributes:
      label: The kind of work, if you care to say
  - type: checkboxes
    id: consent
    attributes:
      label: Use
      options:
        - label: These counts may be pooled with others and published.
          required: true
