"""Reading positions, traces and weather as they are published. pandas loads only with a file."""
