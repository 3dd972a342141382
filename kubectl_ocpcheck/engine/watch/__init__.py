"""`owners --watch`. One thread judges and never waits for the server; all others only read from it."""
