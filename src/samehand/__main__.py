"""`python -m samehand`."""

from samehand.pipeline.commands import main

if __name__ == "__main__":
    main()
