"""Crosswind and its peers behind one interface, so that a sweep treats them alike."""
