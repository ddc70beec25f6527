---
scenario:
  name: incident_b
  test_sequence: [create, converge, verify, idempotence, side_effect, destroy]
