"""Drafts, critiques and revises a text."""
