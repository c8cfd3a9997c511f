"""Golly's rule files: tables, trees and the search path."""
