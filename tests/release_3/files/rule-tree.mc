[M2] (Sparse Life)
#R Parity
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=20
#N rule-tree
#CRULE @RULE Parity
#CRULE @TREE
#CRULE num_states=2
#CRULE num_neighbors=4
#CRULE num_nodes=9
#CRULE 1 0 1
#CRULE 1 1 0
#CRULE 2 0 1
#CRULE 2 1 0
#CRULE 3 2 3
#CRULE 3 3 2
#CRULE 4 4 5
#CRULE 4 5 4
#CRULE 5 6 7
1 1 0 0 0
1 0 1 0 0
1 1 1 0 0
1 1 0 1 0
1 1 1 1 0
1 0 0 0 1
1 1 0 0 1
1 0 1 0 1
1 1 0 1 1
1 0 1 1 1
2 2 7 8 4
2 10 5 1 10
2 0 2 0 1
2 6 9 3 3
3 0 0 0 11
3 0 0 12 0
3 0 13 0 0
3 14 0 0 0
4 0 0 0 15
4 0 0 16 0
4 0 17 0 0
4 18 0 0 0
5 19 20 21 22
