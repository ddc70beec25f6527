---
scenario:
  name: rollout_failures
  test_sequence: [create, converge, destroy]
