"""Learners. They share how they see the network and how a device is credited."""
