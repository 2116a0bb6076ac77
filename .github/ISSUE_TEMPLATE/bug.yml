name: Bug
description: A wrong figure, a failure, or a hook that got in the way
labels: [bug]
body:
  - type: markdown
    attributes:
      value: Do not attach a real transcript. It holds your prompts, your code and perhaps secrets.
  - type: textarea
    id: what
    attributes:
      label: What happened, and what you expected
      description: Give the command and its output. For a wrong figure, say where the right one comes from.
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: Versions
      description: "`ballast --version`, your system, and the agent's version"
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: Output of ballast doctor
      description: It names folders and files, so read it before you paste it.
      render: text
  - type: textarea
    id: input
    attributes:
      label: A few made-up lines that show it
      render: json
