"""Trains the live models. All of it runs on one device, a batch at a time."""
