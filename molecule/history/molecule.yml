---
scenario:
  name: history
  test_sequence: [create, converge, side_effect, destroy]
