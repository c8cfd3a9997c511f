"""The node store's records, hash table and garbage collector, and tree traversals."""
