"""What each method's command tells: words, listings and charts."""
