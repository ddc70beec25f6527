"""`python -m tests.lab` is the lab's command, under its earlier name."""

from unstick_mco_lab.__main__ import main

main()
