"""Times and checks the CUDA worker beside a PyTorch peer, on seeded random weights.

bench/gpu --pack writes build/gpu-kit. bench/gpu --offline runs from that kit, with no network.
With neither, it does both. The exit status is 1 if a run or a check fails, whatever the speeds.
"""

import argparse
from pathlib import Path

# What matters most comes first, since a run may be out of time before its end.
PARTS = ["chronos-2", "peer", "others", "budget", "switches", "host"]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/gpu [--pack | --offline]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--kit", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seconds-left", type=float, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu simulates the GPU"
    )
    parser.add_argument(
        "--size", choices=["published", "small"], help="of the models; by default small on a CPU"
    )
    parser.add_argument(
        "--only",
        choices=PARTS,
        nargs="+",
        default=PARTS,
        help="Chronos-2 in each precision; PyTorch; Bolt and TimesFM; a small memory budget; "
        "each optimisation off; the node with no GPU",
    )
    return parser.parse_args()


# For --help, which must work without torch.
if __name__ == "__main__":
    read_options()
