"""The alerts as readers get them."""
