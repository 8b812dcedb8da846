"""`python -m msfix`."""

from msfix.cli import main

if __name__ == "__main__":
    main()
