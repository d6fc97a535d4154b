"""A GPU on a machine that has none. It computes on the CPU, and refuses what a real one would.

Its tensors wrap CPU ones. Python sees them on "mps" or "cuda". torch's C++ sees them on "lazy", a device that
autograd accepts in a CPU-only build.
"""

from collections import Counter
from contextlib import contextmanager
from functools import cache
from importlib.resources import files

import pytest
import torch
import yaml
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
STAND_IN = torch.device("lazy", 0)
CROSS_DEVICES = (aten._to_copy, aten.copy_, aten.to)
TAKE_CPU_INDICES = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class OnGpu(torch.Tensor):
    device = None  # the simulated one
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        with torch.inference_mode(False):  # or a view of a weight could not share its version counter
            wrapper = cls._make_wrapper_subclass(
                cls,
                values.shape,
                values.stride(),
                values.storage_offset(),
                dtype=values.dtype,
                device=STAND_IN,
            )
        wrapper.on_cpu = values
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        raise AssertionError(f"{operator} met a tensor of a simulated GPU that is gone")

    def __deepcopy__(self, memo):
        return self.detach().clone().requires_grad_(self.requires_grad)

    def tolist(self):
        return self.on_cpu.tolist()


class NamesTheDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if is_simulated(kwargs.get("device")):
            kwargs["device"] = STAND_IN
        if function is torch.Tensor.to and args[1:] and is_simulated(args[1]):
            args = (args[0], STAND_IN, *args[2:])
        return function(*args, **kwargs)


def is_simulated(device):
    return isinstance(device, str | torch.device) and torch.device(device).type == OnGpu.device.type


class Computes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        wrappers = {id(each.on_cpu): each for each in given if isinstance(each, OnGpu)}
        devices = [each for each in (*args, kwargs.get("device")) if isinstance(each, torch.device)]
        if not wrappers and STAND_IN not in devices:
            return operator(*args, **kwargs)
        if operator.has_kernel_for_dispatch_key("CompositeImplicitAutograd"):  # whole only in inference mode
            with self:
                return operator.decompose(*args, **kwargs)
        self.calls[operator.overloadpacket.__name__] += 1
        refuse_mixed_devices(operator, given)
        args, kwargs = tree_map_only(OnGpu, lambda each: each.on_cpu, (args, kwargs))
        result = operator(*args, **kwargs | ({"device": "cpu"} if devices else {}))
        if devices[:1] == [torch.device("cpu")] or (
            operator is aten.copy_.default and id(args[0]) not in wrappers
        ):
            return result
        if OnGpu.device.type == "mps":
            refuse_what_mps_lacks(operator, result)
        changed = wrappers if operator._schema.is_mutable else {}
        return tree_map_only(
            torch.Tensor, lambda each: changed[id(each)] if id(each) in changed else OnGpu(each), result
        )


def refuse_mixed_devices(operator, tensors):
    if operator.overloadpacket in TAKE_CPU_INDICES:
        tensors = [tensors[0], *(each for each in tensors if each.is_floating_point())]
    on_cpu = [
        each for each in tensors if each.ndim and not isinstance(each, OnGpu)
    ]  # a scalar may stay there
    if on_cpu and operator.overloadpacket not in CROSS_DEVICES:
        raise RuntimeError(f"Expected all tensors of {operator} to be on the same device")


def refuse_what_mps_lacks(operator, result):
    if any(getattr(each, "dtype", None) == torch.float64 for each in tree_leaves(result)):
        raise TypeError(f"{operator} makes float64, which MPS does not have")
    if operator.name().removeprefix("aten::") not in mps_operators():
        raise NotImplementedError(f"{operator} is not implemented for MPS")


@cache
def mps_operators():
    """By the installed torch's own table of kernels."""
    table = files("torchgen").joinpath("packaged/ATen/native/native_functions.yaml").read_text()
    entries = {entry["func"].partition("(")[0]: entry for entry in yaml.load(table, yaml.CSafeLoader)}

    def has_kernel(entry):
        backends = " ".join(entry.get("dispatch", ()))
        if "MPS" in backends or "Composite" in backends:
            return True
        return (
            has_kernel(entries[entry["structured_delegate"]])
            if "structured_delegate" in entry
            else not backends
        )

    return {name for name, entry in entries.items() if has_kernel(entry)}


@contextmanager
def simulated_gpu(kind):
    """Yields how often each operator has run on it."""
    with pytest.MonkeyPatch.context() as patch, NamesTheDevice(), Computes() as computes:
        patch.setattr(OnGpu, "device", torch.device(kind, 0))
        patch.setattr("core.models.fitting.work._TIMED_SIZE", {})  # a GPU's would take seconds here
        if kind == "mps":
            patch.setattr(torch.backends.mps, "is_available", lambda: True)
            patch.setattr(torch.mps, "empty_cache", lambda: computes.calls.update(["empty_cache"]))
        else:
            generator = torch.Generator
            on_cpu = {
                "__new__": lambda _, device="cpu": generator()
            }  # a class, as libraries annotate with it
            patch.setattr(torch, "Generator", type("Generator", (), on_cpu))
            answers = {
                "is_available": True,
                "device_count": 1,
                "mem_get_info": (1 << 30, 1 << 30),
                "get_device_name": "cuda",
                "is_bf16_supported": False,
                "is_current_stream_capturing": False,
            }
            for function, answer in answers.items():
                patch.setattr(torch.cuda, function, lambda *args, answer=answer, **kwargs: answer)
        # Or torch.tensor, and a list as an index, would go to the device below the dispatcher.
        torch._C._set_only_lift_cpu_tensors(True)
        try:
            yield computes.calls
        finally:
            torch._C._set_only_lift_cpu_tensors(False)
