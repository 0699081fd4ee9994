"""Run the command in `sys.argv`, then print its duration in seconds and its peak memory in MB.

On Linux a child process inherits the peak memory of its parent, so this parent imports little.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    exit_code = subprocess.call(sys.argv[1:])
    seconds = time.perf_counter() - start
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit_bytes
    print(f"\n{seconds} {peak_bytes / 1e6}")
    sys.exit(exit_code)
