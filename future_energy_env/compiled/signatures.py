"""Annotations for a kernel's arguments, from which `Unit` derives its Numba signature.

Each gives a dtype and an array's number of dimensions. "rules" and "position" are the game's
records, and "feature" is a float or, for a compact batch, a byte.
"""

from typing import Annotated, Any

from future_energy_env.compiled.jit.declare import Floats, Ints, Rows

RulesRecord = Annotated[Any, "rules"]
PositionRecord = Annotated[Any, "position"]
RulesArray = Annotated[Rows[Any], "rules", 1]
Positions = Annotated[Rows[Any], "position", 1]

Numbers = Annotated[Ints, "i8", 1]
NumberRows = Annotated[Rows[Ints], "i8", 2]
Reals = Annotated[Floats, "f8", 1]
Streams = Annotated[Any, "u8", 1]
StreamRows = Annotated[Any, "u8", 2]
Flags = Annotated[Any, "?", 1]
FlagRows = Annotated[Any, "?", 2]
Observation = Annotated[Floats, "f4", 1]
FloatRows = Annotated[Rows[Floats], "f4", 2]
Features = Annotated[Any, "feature", 1]
FeatureRows = Annotated[Any, "feature", 2]
Mask = Annotated[Ints, "i1", 1]
Masks = Annotated[Rows[Ints], "i1", 2]
Int32Rows = Annotated[Rows[Ints], "i4", 2]
