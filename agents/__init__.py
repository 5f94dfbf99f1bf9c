"""The built-in agents: plug-ins that use only the public API of mecnet."""
