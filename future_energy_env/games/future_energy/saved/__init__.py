"""Positions to and from names."""
