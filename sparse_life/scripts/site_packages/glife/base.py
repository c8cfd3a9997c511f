"""Common objects, with the positions and orientations that Golly's scripts expect."""

from . import *  # noqa: F403
from . import flip, pattern, rccw, rcw

block = pattern("2o$2o!")
blinker = pattern("3o!", -1, 0)
glider = pattern("b2o$2o$2bo!")
lwss = pattern("4o$o3bo$o$bo2bo!")
mwss = pattern("5o$o4bo$o$bo3bo$3bo!")
hwss = pattern("6o$o5bo$o$bo4bo$3b2o!")
eater = hook = pattern("2o$o$b3o$3bo!")
queenbee = pattern("2o$2bo$3bo$3bo$3bo$2bo$2o!")
herschel = pattern("3o$bo$b3o!")
bheptomino = pattern("2o$b2o$2o$o!")
rpentomino = pattern("b2o$2o$bo!")
pi = pattern("3o$obo$obo!")
rabbits = pattern("o3b3o$3o2bo$bo!")
tub = pattern("bo$obo$bo!", -1, -1)
boat = pattern("2o$obo$bo!")
long_boat = pattern("2o$obo$bobo$2bo!")
ship = pattern("2o$obo$b2o!", -1, -1)
beehive = pattern("b2o$o2bo$b2o!", 0, -1)
loaf = pattern("b2o$o2bo$obo$bo!")
pond = pattern("b2o$o2bo$o2bo$b2o!")
snake = pattern("ob2o$2obo!")
aircraft_carrier = pattern("2o$o2bo$2b2o!")
beacon = pattern("2o$o$3bo$2b2o!")
clock = pattern("2bo$2o$2b2o$bo!")
big_beacon = pattern("3o$3o$3o$3b3o$3b3o$3b3o!")
blocker = pattern("6bobo$5bo$2o2bo4bo$2obo2bob2o$4b2o!")
unix = pattern("2b2o$4bob2o$o2bo2b2o$obo$bo2$b2o$b2o!")
pentadecathlon = pattern("2bo4bo$2ob4ob2o$2bo4bo!", 0, -1)


def _join_rotations(quadrant: pattern) -> pattern:
    """Return the union of `quadrant` and its three rotations about (0, 0)."""
    return pattern(quadrant + quadrant.apply(rcw) + quadrant.apply(flip) + quadrant.apply(rccw))


honeyfarm = _join_rotations(beehive(3, 0))
galaxy = _join_rotations(pattern("6o$6o!", -4, -4))
pulsar = _join_rotations(pattern("b3o$o4bo$o4bo$o4bo2$b3o!", 1, 1))
