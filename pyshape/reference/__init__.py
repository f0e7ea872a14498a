"""Each kernel as its definition, in plain Python and NumPy: the tests' oracle.

The product never calls this package.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
