"""The classic methods on their own: a function each, and the explanation that its command gives."""
