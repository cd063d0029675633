"""What dsh-keeper tells people. Nothing here changes the store."""
