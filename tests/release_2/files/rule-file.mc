[M2] (Sparse Life)
#R Ripples
#G 3
#CSPARSELIFE version=1 birth=0.9 death=0.9 seed=4
#N Zoë's ripples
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
1 1 0 0 0
1 0 1 0 0
1 1 1 0 0
1 0 0 1 0
1 1 0 1 0
1 0 1 1 0
1 1 1 1 0
1 0 0 0 1
1 0 1 0 1
1 1 1 0 1
1 0 0 1 1
1 1 0 1 1
1 0 1 1 1
1 1 1 1 1
2 0 4 0 2
2 4 11 11 13
2 0 11 0 4
2 13 11 10 13
2 4 8 1 14
2 0 0 3 0
2 3 11 7 8
2 12 0 5 0
2 0 0 0 12
2 9 1 6 7
2 0 1 0 0
2 3 2 0 0
2 11 5 5 5
2 1 0 3 0
2 3 0 0 0
2 2 0 0 0
3 15 16 17 18
3 19 20 21 22
3 23 24 25 26
3 27 28 29 30
4 0 0 0 31
4 0 0 32 0
4 0 33 0 0
4 34 0 0 0
5 35 36 37 38
