import sys

from worldgauge.cli.main import main

sys.exit(main())
