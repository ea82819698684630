"""Other programs, called as their users would call them."""
