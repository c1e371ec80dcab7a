"""Powerline."""
