import os

# Read when JAX starts: two CPU devices to shard over, and a GPU that PyTorch and CuPy can share.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
