"""`hold_memory.py GIB [SCRIPT ARGS...]` holds memory on GPU 0, and then runs the script or sleeps.

With $SCRIPTED_GPU it writes a claim into that folder for the scripted NVML. Otherwise it takes real CUDA memory.
"""

import ctypes
import os
import runpy
import sys
import time
from pathlib import Path

size = int(float(sys.argv[1]) * (1 << 30))
if folder := os.environ.get("SCRIPTED_GPU"):
    Path(folder, str(os.getpid())).symlink_to(str(size))
else:
    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    cuda, context, memory = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(size)) == 0
print("holding", flush=True)
sys.argv = sys.argv[2:]
if sys.argv:
    runpy.run_path(sys.argv[0], run_name="__main__")
else:
    time.sleep(600)
