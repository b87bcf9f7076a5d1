"""Recipes for the public benchmark sets; build_public.py is the command."""
