"""Times voiced and its peers from outside, through a virtual sound card."""
