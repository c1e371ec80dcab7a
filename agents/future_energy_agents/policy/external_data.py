"""Weights that lie beside an ONNX file, where `torch.onnx.export` puts them by default."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from future_energy_env import DataError
from future_energy_env.core.specs import weights_beside
from future_energy_env.io.files import PathLike, read_bytes

_LOCATION = b"location"  # the key of an external tensor's path; a file without it needs no parsing


def _external_tensors(message: Any) -> Iterator[Any]:
    """Those anywhere in a model: among its initializers, in its nodes and in its subgraphs."""
    if message.DESCRIPTOR.name == "TensorProto":
        if message.data_location == message.EXTERNAL:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _external_tensors(part)


def read_whole(path: PathLike, most: int) -> bytes:
    """The model with all its weights inside.

    They are read from NAME.onnx.data, whatever path the model states. Otherwise a contest's entry
    could name another's file.
    """
    content = read_bytes(path, most)
    if _LOCATION not in content:
        return content
    import onnx  # slow to import

    try:
        tensors = list(_external_tensors(model := onnx.load_from_string(content)))
        entries = [{each.key: each.value for each in tensor.external_data} for tensor in tensors]
        places = [
            (int(each.get("offset", 0)), int(each["length"]) if "length" in each else None)
            for each in entries
        ]
    except Exception as error:  # protobuf's and onnx's errors share no narrower base
        raise DataError(f"{path}: damaged, or not an ONNX file: {error}") from None
    if not tensors:
        return content
    advice = f"keep them beside it as {Path(path).name}.data, or export with external_data=False"
    if not (beside := weights_beside(Path(path))):
        raise DataError(f"{path}: its weights are in another file; {advice}")
    weights = read_bytes(beside[0], most)
    unread = len(weights)
    for tensor, (start, length) in zip(tensors, places, strict=True):
        length = len(weights) - start if length is None else length
        if not 0 <= start <= start + length <= len(weights) or (unread := unread - length) < 0:
            raise DataError(f"{beside[0]}: damaged, or of another model than {path}")
        tensor.raw_data, tensor.data_location = weights[start : start + length], tensor.DEFAULT
        del tensor.external_data[:]
    return bytes(model.SerializeToString())
