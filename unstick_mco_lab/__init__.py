"""A real API server with stand-ins for the Machine Config Operator and its nodes."""

SOCKET = "lab.sock"  # the command line names it from inside its folder, since a socket's path must be short


def __getattr__(name):
    # Imported on demand, so that the command line's clients start quickly.
    if name in ("Lab", "Unsupported"):
        from . import lab

        return getattr(lab, name)
    raise AttributeError(name)
