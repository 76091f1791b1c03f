"""NIST SP 1500-100, the US standard for election results."""
