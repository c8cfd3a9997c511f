[M2] (Sparse Life)
#R Ripples
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=19
#N rule-table
#CRULE @RULE Ripples
#CRULE A cell wakes beside exactly one other, and then rests for a generation.
#CRULE @TABLE
#CRULE n_states:3
#CRULE neighborhood:vonNeumann
#CRULE symmetries:permute
#CRULE var a={0,1,2}
#CRULE var b={0,1,2}
#CRULE var c={0,1,2}
#CRULE var d={0,1,2}
#CRULE var p={0,2}
#CRULE var q={0,2}
#CRULE var r={0,2}
#CRULE 0,1,p,q,r,1
#CRULE 1,a,b,c,d,2
#CRULE 2,a,b,c,d,0
#CRULE @COLORS
#CRULE 1 255 255 0
#CRULE @NAMES
#CRULE 1 awake
1 2 0 0 0
1 0 1 0 0
1 1 1 0 0
1 0 2 0 0
1 2 2 0 0
1 0 0 1 0
1 1 0 1 0
1 2 0 2 0
1 0 1 2 0
1 0 0 0 1
1 1 0 0 1
1 1 1 0 1
1 0 0 0 2
1 2 0 0 2
1 2 2 1 2
2 4 3 10 8
2 11 12 15 6
2 13 14 0 5
2 9 7 2 1
3 0 0 0 16
3 0 0 17 0
3 0 18 0 0
3 19 0 0 0
4 0 0 0 20
4 0 0 21 0
4 0 22 0 0
4 23 0 0 0
5 24 25 26 27
