"""Scytl's Clarity, which many US states and counties use."""
