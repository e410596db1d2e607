"""This package lets several processes train one network together."""
