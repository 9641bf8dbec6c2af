"""JavaCPP's methods and Python's protocols for the generated containers. Builds and rules name them by this module."""

from tfraw.mixins.containers.collection import Cursor
from tfraw.mixins.containers.maps import Map, Set
from tfraw.mixins.containers.ranges import Indexed, Range
from tfraw.mixins.containers.tuples import Pair, Tuple
from tfraw.mixins.containers.vectors import Array, StableVector, Vector

__all__ = ["Array", "Cursor", "Indexed", "Map", "Pair", "Range", "Set", "StableVector", "Tuple", "Vector"]
