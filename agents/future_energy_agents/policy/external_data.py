"""Weights that lie beside an ONNX file, where `torch.onnx.export` puts them by default."""

from pathlib import Path

from future_energy_env import DataError
from future_energy_env.core.specs import weights_beside
from future_energy_env.io.files import PathLike, read_bytes

_LOCATION = b"\x0a\x08location\x12"  # how protobuf stores the key of an external tensor's path


def read_whole(path: PathLike, most: int) -> bytes:
    """The model with all its weights inside.

    They are read from NAME.onnx.data, whatever path the model states. Otherwise a contest's entry
    could name another's file.
    """
    content = read_bytes(path, most)
    if _LOCATION not in content:
        return content
    import onnx  # slow to import
    from onnx.external_data_helper import ExternalDataInfo, uses_external_data

    advice = f"keep them beside it as {Path(path).name}.data, or export with external_data=False"
    if not (beside := weights_beside(Path(path))):
        raise DataError(f"{path}: its weights are in another file; {advice}")
    weights = read_bytes(beside[0], most)
    try:
        model = onnx.load_from_string(content)
        tensors = list(filter(uses_external_data, model.graph.initializer))
        places = [(info.offset or 0, info.length) for info in map(ExternalDataInfo, tensors)]
    except Exception as error:  # protobuf's and onnx's errors share no narrower base
        raise DataError(f"{path}: damaged, or not an ONNX file: {error}") from None
    unread = len(weights)
    for tensor, (start, length) in zip(tensors, places, strict=True):
        length = len(weights) - start if length is None else length
        if not 0 <= start <= start + length <= len(weights) or (unread := unread - length) < 0:
            raise DataError(f"{beside[0]}: damaged, or of another model than {path}")
        tensor.raw_data, tensor.data_location = weights[start : start + length], tensor.DEFAULT
        del tensor.external_data[:]
    content = bytes(model.SerializeToString())
    if _LOCATION in content:
        raise DataError(f"{path}: some weights cannot be found; export with external_data=False")
    return content
