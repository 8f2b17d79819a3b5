"""`python -m peck_hf` is the `peck` command."""

import sys

from .cli.main import main

sys.exit(main())
