"""What is kept in a .blend file, its versions and its migrations."""
