import sys

from insulator_inspect.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
