"""This package plays trained networks. The built-in ones run on numpy, without torch."""
