"""gpu_load.py SECONDS: keep CUDA's first GPU busy for a known part of that time.

It prints "ready", waits for a line, and at the end prints the seconds in which a kernel ran.
It needs the driver, but no toolkit.
"""
import ctypes
import sys
import time

# Spins on the GPU's own clock for that many nanoseconds.
KERNEL = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 length)
{
    .reg .u64 %end, %now;
    .reg .pred %goes_on;
    ld.param.u64 %end, [length];
    mov.u64 %now, %globaltimer;
    add.u64 %end, %end, %now;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %goes_on, %now, %end;
    @%goes_on bra again;
    ret;
}
"""

# Busy seconds in each second, for a quarter of the time each.
PHASES = 1.0, 0.25, 0.0, 0.5


class Spinner:
    def __init__(self) -> None:
        self.cuda = ctypes.CDLL("libcuda.so.1")
        device, context, module = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()
        self.kernel = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoadData", ctypes.byref(module), KERNEL)
        self.call("cuModuleGetFunction", ctypes.byref(self.kernel), module, b"spin")

    def call(self, name: str, *arguments: object) -> None:
        code = getattr(self.cuda, name)(*arguments)
        if code:
            sys.exit("test-gpu: FAILED: %s gave CUDA error %d" % (name, code))

    def spin(self, seconds: float) -> None:
        length = ctypes.c_uint64(round(seconds * 1e9))
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(length))
        self.call("cuLaunchKernel", self.kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
        self.call("cuCtxSynchronize")


def main(seconds: int) -> None:
    spinner = Spinner()
    spinner.spin(0.001)
    print("ready", flush=True)
    sys.stdin.readline()
    shares = [PHASES[len(PHASES) * second // seconds] for second in range(seconds)]
    start = time.monotonic()
    for second, share in enumerate(shares):
        if share:
            spinner.spin(share)
        time.sleep(max(0, start + second + 1 - time.monotonic()))
    print(sum(shares))


if __name__ == "__main__":
    main(int(sys.argv[1]))
