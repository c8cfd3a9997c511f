[M2] (Sparse Life)
#R MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAg
#G 2
#CSPARSELIFE version=1 birth=0.9 death=0.8 seed=5
#N map
**$**$..**$
.....*$.....*.*$.....***$
$$$$*$.***$**.*$*$
$$$$.....*$.....***$.......*$......*$
4 0 0 0 4
4 0 0 3 0
4 0 2 0 0
4 1 0 0 0
5 5 6 7 8
