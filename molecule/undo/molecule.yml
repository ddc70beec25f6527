---
scenario:
  name: undo
  test_sequence: [create, prepare, check, side_effect, converge, verify, idempotence, side_effect, destroy]
