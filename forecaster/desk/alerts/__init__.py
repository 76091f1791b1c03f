"""What is worth telling readers, and in which words: a file for each family of alerts."""
