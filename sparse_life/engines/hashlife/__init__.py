"""The HashLife and StreamLife engines."""
