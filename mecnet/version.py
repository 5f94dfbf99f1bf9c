"""The version, for what is stored."""

VERSION = "0.2.0"
