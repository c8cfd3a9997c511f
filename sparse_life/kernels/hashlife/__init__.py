"""HashLife and StreamLife."""
