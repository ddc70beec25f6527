---
scenario:
  name: incident_e
  test_sequence: [create, converge, verify, idempotence, side_effect, destroy]
