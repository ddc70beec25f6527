---
scenario:
  name: clean_daemon_env
