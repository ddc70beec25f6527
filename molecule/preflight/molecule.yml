---
scenario:
  name: preflight
  test_sequence: [create, converge, side_effect, destroy]
