---
scenario:
  name: incident_d
  test_sequence: [create, converge, verify, idempotence, side_effect, destroy]
