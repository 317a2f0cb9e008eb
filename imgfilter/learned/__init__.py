"""Boosted trees and network layers, for the picture detector, the cleaner and the splitter."""
