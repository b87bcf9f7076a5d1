"""`python -m autopyverifier`."""

from autopyverifier.cli import main

main()
