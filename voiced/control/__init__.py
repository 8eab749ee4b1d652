"""The control socket: its protocol, the daemon's server and the commands' client."""
