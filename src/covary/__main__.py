import sys

from covary.cli import console

sys.exit(console())
