"""The components of a rule, in pure Python: transitions, topologies, aliases and random stream.

`sparse_life.Rule` combines a `Transition` and a `Topology`.
"""
