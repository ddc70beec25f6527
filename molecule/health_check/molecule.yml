---
scenario:
  name: health_check
  test_sequence: [create, converge, side_effect, verify, destroy]
