"""Where one body lies on another, and what that does to the things it wears."""
