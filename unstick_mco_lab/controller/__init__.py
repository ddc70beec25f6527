"""A stand-in for the machine-config-controller. It reacts to the same events as the real one, and to no others."""
