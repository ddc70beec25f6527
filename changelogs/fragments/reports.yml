---
bugfixes:
  - >-
    The ``NEXT`` command only previews, with ``--check`` and no consent, where the plan finishes an interrupted run whose
    journal was not read. That is the case for a dump, and for a user with the read-only ``diagnose`` role.
