"""The child process that drives one device. The parent process imports none of this."""
