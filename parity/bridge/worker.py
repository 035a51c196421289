"""The program that hosts R. It needs only the standard library and `rpy2.rinterface`.

It takes orders on a socket: serve the request in its exchange file, fork a session, or reap one.
"""

import os
import resource
import signal
import socket
import struct
import sys
from pathlib import Path
from typing import Any

ORDER = struct.Struct("<ci")  # a letter, and a process id where the order needs one
NUMBER = struct.Struct("<i")
SERVE, FORK, REAP, STATUS = b"S", b"F", b"R", b"?"


def start_r() -> tuple[Any, Any]:
    """Start R. Gives rpy2's interface, and the environment that holds the files in r/."""
    import rpy2.situation

    # `R CMD` has set R's environment, which rpy2 would launch Rscript twice to learn.
    rpy2.situation.r_ld_library_path_from_subprocess = lambda home: ""
    from rpy2 import rinterface
    from rpy2.rinterface_lib import embedded

    rinterface._setrenvvars = lambda actions: None
    embedded.set_initoptions(("parity", "--vanilla", "--no-echo"))
    stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
    limit = int(0.9 * stack) if stack > 0 else None  # so that deep recursion is an R error, not a crash
    rinterface.initr(interactive=False, _want_setcallbacks=False, _c_stack_limit=limit)
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    code = "\n".join(
        file.read_text(encoding="utf-8") for file in sorted(Path(__file__).with_name("r").glob("*.R"))
    )
    scope = f"local({{\n{code}\nprepare()\nenvironment()\n}}, new.env(parent = baseenv()))"
    return rinterface, rinterface.evalr(f"compiler::enableJIT(0L)\n{scope}")


def become_session(descriptors: list[int], folder: str, helpers: Any) -> socket.socket:
    """In a new fork: take its own process group, channel, output and temporary folder."""
    os.setpgid(0, 0)
    channel, output = descriptors
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.environ["TMPDIR"] = f"{folder}/{os.getpid()}.tmp"
    os.makedirs(os.environ["TMPDIR"], exist_ok=True)
    helpers["renew_tempdir"]()
    return socket.socket(fileno=channel)


def main(channel: socket.socket, folder: str) -> None:
    rinterface, helpers = start_r()
    serve = helpers["serve"]
    while True:
        channel.set_inheritable(False)
        message, descriptors, _, _ = socket.recv_fds(channel, ORDER.size, 2)
        if not message:
            return
        order, pid = ORDER.unpack(message)
        if order == SERVE:
            exchange = f"{folder}/{os.getpid()}"
            try:
                serve(exchange)
            except rinterface.embedded.RRuntimeError:
                helpers["serve_failure"](exchange)
            channel.sendall(NUMBER.pack(0))
        elif order == FORK and os.fork() == 0:
            channel.close()
            channel = become_session(descriptors, folder, helpers)
            channel.sendall(NUMBER.pack(os.getpid()))
        elif order == FORK:
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            if order == STATUS:
                channel.sendall(NUMBER.pack(status))


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    os._exit(0)  # R's own exit would run users' finalizers
