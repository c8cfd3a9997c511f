[M2] (Sparse Life)
#R R2,C2,S2-4,B3,N@891891
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=17
#N custom-neighbourhood
*..*$...*$*$
......*$.....*$.....***$
$$$$..**$*.*$..*$*$
$$$$.....**$.....***$.....*.*$.......*$
4 0 0 0 4
4 0 0 3 0
4 0 2 0 0
4 1 0 0 0
5 5 6 7 8
