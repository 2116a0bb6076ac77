name: New agent
description: Ask for an agent's transcripts to be read
labels: [agent]
body:
  - type: input
    id: agent
    attributes:
      label: Agent and version
    validations:
      required: true
  - type: textarea
    id: location
    attributes:
      label: Where it keeps transcripts
      description: On each system that you know, with any variable that moves them.
    validations:
      required: true
  - type: textarea
    id: sample
    attributes:
      label: A throwaway session
      description: One prompt, one tool call and one failing command, run in an empty folder.
      render: json
  - type: textarea
    id: totals
    attributes:
      label: The tokens that the agent or its provider reported for it
      description: Say whether input includes cached tokens, and whether output includes reasoning.
