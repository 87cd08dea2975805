"""Sweeps: a spec becomes contenders and cases, whose checked trials fill a result folder."""
