"""The back ends that requests go to, and how one is chosen."""
