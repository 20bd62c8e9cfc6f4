"""The explorer's server."""

from pgm_pages.servers.explorer.answers import Explorer
from pgm_pages.servers.explorer.app import create_app, listen, open_browser

__all__ = ["Explorer", "create_app", "listen", "open_browser"]
