"""Joins this network namespace to another by a link that loses packets. Each line of input sets the share lost."""

import fcntl
import os
import random
import select
import struct
import subprocess
import sys

TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def tunnel(name):
    end = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(end, TUNSETIFF, struct.pack("16sH", name.encode(), TUN_WITHOUT_HEADER))
    return end


def main(ground):
    air, land = tunnel("air"), tunnel("land")
    for command in (
        f"link set land netns {ground}",
        "address add 192.0.2.1/24 dev air",
        "link set air up",
        "route add default dev air",
        f"-n {ground} address add 192.0.2.2/24 dev land",
        f"-n {ground} link set lo up",
        f"-n {ground} link set land up",
        f"-n {ground} route add default dev land",
    ):
        subprocess.run(["ip", *command.split()], check=True)
    print("up", flush=True)
    loss = 0.0
    while True:
        for end in select.select([air, land, 0], [], [])[0]:
            data = os.read(end, 65536)
            if end == 0:
                if not data:
                    return
                loss = float(data.split()[-1])
            elif random.random() >= loss:
                os.write(land if end == air else air, data)


if __name__ == "__main__":
    main(sys.argv[1])
