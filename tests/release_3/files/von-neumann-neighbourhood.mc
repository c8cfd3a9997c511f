[M2] (Sparse Life)
#R B13/S012V
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=3
#N von-neumann-neighbourhood
.....**$.....*$
*.**$.**$..*$
$$$$*.**$**.*$.***$.**$
$$$$.....***$$......*$.....*.*$
4 0 0 0 4
4 0 0 3 0
4 0 1 0 0
4 2 0 0 0
5 5 6 7 8
