import sys

from covary.cli import main

sys.exit(main())
