"""`python -m pgm_pages` is `pgm-pages`."""

from pgm_pages.cli import main

if __name__ == "__main__":
    main()
