---
scenario:
  name: pool_wait
  test_sequence: [create, converge, destroy]
