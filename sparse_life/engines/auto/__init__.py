"""The engine that switches between HashLife and tiles by measured speed."""
