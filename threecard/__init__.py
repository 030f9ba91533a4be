"""Three-card showdown games whose every deal a stranger can verify.

`__init__.pyi` lists the whole public interface; the modules behind it may change. Each name is
imported on first use, so the game alone loads no database, command-line or web library.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
