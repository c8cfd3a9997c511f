[M2] (Sparse Life)
#R R2,C0,M1,S5..9,B7..9,NM
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=15
#N larger-than-life
.......*$......*$
..**$*$.*.*$
$$$$.....**$......*$.....*.*$
$$$$...*$*..*$****$*..*$
4 0 0 0 3
4 0 0 4 0
4 0 1 0 0
4 2 0 0 0
5 5 6 7 8
